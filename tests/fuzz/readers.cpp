#include "tests/fuzz/readers.h"

#include <cstring>
#include <map>

#include "frontend/binary/cubin.h"
#include "frontend/binary/embedded_ptx.h"
#include "frontend/binary/fatbin.h"
#include "frontend/binary/linkage.h"
#include "frontend/isa/assembler.h"
#include "frontend/ptx/module.h"
#include "report/import/comparison.h"
#include "report/model/json.h"
#include "report/model/sweep.h"
#include "report/text/changes.h"
#include "report/text/occupancy.h"
#include "sim/device/hierarchy.h"
#include "sim/engine/grid/cluster.h"
#include "sim/engine/program/module_variables.h"
#include "support/io.h"

namespace softwarp::test {
namespace {

// What a front end lets through must not harm the host when it runs, so one block runs for a moment.
void run_briefly(const std::shared_ptr<const ir::Kernel>& kernel, ir::Module* module) try {
  static const device::Profile kDevice = device::load_profile("h100");
  memory::AddressSpace memory(memory::AddressSpace::kPageSize);
  const uint64_t data = memory.allocate({.size = 4096}).value_or(memory::Allocation{}).address;
  std::optional<engine::ModuleVariables> variables;
  if (module) variables.emplace(*module, memory);
  engine::HostServices services(memory, 0);
  engine::Launch launch;
  launch.program = std::make_shared<engine::Program>(
      kernel, [&](uint64_t id) { return variables ? variables->address_of(id, 0) : 0; }, host_simd_level());
  launch.device = &kDevice;
  launch.memory = &memory;
  launch.services = &services;
  launch.block = kernel->required_block.value_or(ir::Dim3{32});
  launch.dynamic_shared_size = 1024;
  launch.flat_memory = data;
  launch.parameters.resize(kernel->parameter_size, std::byte{1});
  for (const ir::Parameter& parameter : kernel->parameters) {
    if (parameter.size == sizeof data) std::memcpy(&launch.parameters[parameter.offset], &data, sizeof data);
  }
  if (engine::find_refusal(launch, kDevice.shared_per_block_optin - kernel->static_shared_size)) return;
  engine::Cluster cluster(launch, nullptr);
  cluster.start(0, 0);
  int64_t budget = 500;
  cluster.run(budget);
} catch (const engine::Fault&) {   // NOLINT(bugprone-empty-catch): the kernel's fault is not the reader's
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): nor is a variable too large for the device
}

void read_ptx(std::string_view bytes) {
  const std::unique_ptr<ir::Module> module = ptx::read_module({normalize_text(bytes)});
  for (const std::string& name : module->kernel_names()) {
    if (const auto kernel = module->kernel(name)) run_briefly(kernel, module.get());
  }
}

void read_isa(std::string_view bytes) {
  for (const isa::AssembledKernel& each : isa::assemble({"f.asm", "f", std::string(bytes)}))
    run_briefly(each.kernel, nullptr);
}

void read_fatbins(std::string_view bytes) {
  for (const std::string_view fatbin : binary::fatbins_in(bytes)) {
    binary::find_ptx(fatbin, 80);
    for (const binary::FatbinEntry& entry : binary::read_fatbin(fatbin)) entry.contents();
  }
}

void read_cubin(std::string_view bytes) {
  binary::read_kernel_resources(bytes);
  binary::ptx_in_cubin(binary::with_ptx(bytes, binary::ptx_in_cubin(bytes)));
}

void read_elf(std::string_view bytes) {
  const binary::ElfFile file(bytes);
  binary::find_obstacle(file);
  binary::functions_used(file);
  file.search_paths();
  binary::find_ptx(bytes, 80);
}

void read_device(std::string_view bytes) {
  if (bytes.find('/', bytes.find("extends")) < bytes.find('\n', bytes.find("extends")))
    return;  // no file of the host's
  const device::Profile profile = device::read_profile("f.toml", normalize_text(bytes));
  device::draw_hierarchy(profile);
  report::occupancy_text(profile, {profile.threads_per_block, 32, 1024});
  device::read_profile("f.toml", device::to_toml(profile));
}

void compare_with(const report::ProgramProfile& profile, std::string_view measurements) {
  const report::Comparison comparison =
      report::compare(profile, report::read_measurements(measurements, "f.csv"), 0);
  report::to_text(comparison);
  report::to_html(comparison);
}

void read_measurements(std::string_view bytes) {
  static const report::ProgramProfile kProfile = report::read_json(
      R"json({"format": 1, "device": "a100", "launches": [{"kernel": "scale(float*, int)", "grid": [9, 1, 1], "block": [32, 4, 1],
          "metrics": {"gpu__time_duration.sum": 1500, "sm__cycles_elapsed.max": 3000, "dram__bytes_read.sum": 64}}]})json",
      "f.json");
  compare_with(kProfile, normalize_text(bytes));
}

void read_profile(std::string_view bytes) {
  const report::ProgramProfile profile = report::read_json(normalize_text(bytes), "f.json");
  report::describe_changes(profile, {profile.device});
  report::describe_changes(profile, profile);
  const report::Sweep sweep{
      "",
      {"device"},
      {{{"a100"}, "", report::PointResult::Status::Ok, "", report::means_by_kernel(profile)}}};
  report::to_csv(sweep);
  report::to_html(sweep, 0, "sm__cycles_elapsed.max");
  compare_with(profile, "ID,Kernel Name,gpu__time_duration.sum\n,,nsecond\n0,divergence,1250\n");
}

}  // namespace

Reader reader_called(std::string_view name) {
  static const std::map<std::string_view, Reader> kReaders = {{"ptx", read_ptx},
                                                              {"isa", read_isa},
                                                              {"fatbin", read_fatbins},
                                                              {"cubin", read_cubin},
                                                              {"elf", read_elf},
                                                              {"device", read_device},
                                                              {"measurements", read_measurements},
                                                              {"profile", read_profile}};
  const auto found = kReaders.find(name);
  return found == kReaders.end() ? nullptr : found->second;
}

}  // namespace softwarp::test
