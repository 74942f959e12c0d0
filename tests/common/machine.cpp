#include "tests/common/machine.h"

#include <gtest/gtest.h>

#include <cstring>

#include "frontend/isa/assembler.h"
#include "frontend/ptx/module.h"
#include "sim/engine/grid/parallel_grid.h"
#include "sim/engine/jit/jit.h"
#include "sim/engine/program/module_variables.h"
#include "sim/tools/profile/profiled_run.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::test {
namespace {

// The tests' kernels use every instruction, so the fuzzer starts from them.
std::string kept_as_seed(const char* reader, std::string source) {
  if (const char* folder = std::getenv("FUZZ_SEEDS"))
    replace_file(text("{}/{}/{:x}", folder, reader, std::hash<std::string>{}(source)), source);
  return source;
}

}  // namespace

Machine::Machine(const std::vector<std::string>& device_settings, const std::string& device)
    : device_(device::load_profile(device, device_settings)),
      base_(space_.allocate({.size = kBytes}).value_or(memory::Allocation{}).address) {}

std::vector<int32_t> Machine::words(size_t count, size_t first) const {
  const std::span<int32_t> range = memory().subspan(first, count);
  return {range.begin(), range.end()};
}

Outcome Machine::run_isa(const std::string& source, ir::Dim3 grid, ir::Dim3 block) {
  program = std::make_shared<engine::Program>(
      isa::assemble({"test.asm", "test", kept_as_seed("isa", source)})[0].kernel, nullptr, simd);
  return run(grid, block);
}

Outcome Machine::run_module(const std::string& module, ir::Dim3 grid, ir::Dim3 block) {
  const auto code = ptx::read_module(
      {kept_as_seed("ptx", ".version 9.0 .target " + target + " .address_size 64 " + module)});
  engine::ModuleVariables variables(*code, space_);
  program = std::make_shared<engine::Program>(
      code->kernel("k"), [&](uint64_t id) { return variables.address_of(id, 0); }, simd);
  return run(grid, block);
}

Outcome Machine::run_ptx(const std::string& body, ir::Dim3 grid, ir::Dim3 block,
                         const std::string& declarations) {
  return run_module(
      declarations +
          ".visible .entry k(.param .u64 memory) {"
          ".reg .pred %p<20>; .reg .b16 %h<20>; .reg .b32 %r<20>; .reg .b64 %d<20>, %base, %own;"
          "ld.param.u64 %base, [memory]; mad.lo.u32 %r0, %ctaid.x, %ntid.x, %tid.x; mad.wide.u32 %own, %r0, "
          "4, %base;" +
          body + "}",
      grid, block);
}

Outcome Machine::run(ir::Dim3 grid, ir::Dim3 block) {
  engine::HostServices services(space_, 0);
  engine::Launch launch;
  launch.program = program;
  launch.device = &device_;
  launch.memory = &space_;
  launch.services = &services;
  launch.grid = grid;
  launch.block = block;
  launch.cluster = cluster;
  launch.has_explicit_cluster = cluster != ir::Dim3{};
  launch.has_one_worker = threads == 1;
  launch.flat_memory = base_;
  launch.timeout_seconds = timeout_seconds;
  launch.parameters.resize(launch.kernel().parameter_size);
  for (const ir::Parameter& parameter : launch.kernel().parameters) {
    if (parameter.size == sizeof base_)
      std::memcpy(&launch.parameters[parameter.offset], &base_, sizeof base_);
  }
  if (compiled && !timed && simd != SimdLevel::Portable) {
    jit::Jit jit({.is_eager = true,
                  .optimizing = optimizes ? jit::Optimizing::Always : jit::Optimizing::Never,
                  .simd = simd,
                  .backend_path = BUILD_DIR "/lib/softwarp/libsoftwarp-jit.so"});
    const std::shared_ptr<jit::KernelEngine> engine = jit.engine_for(launch);
    EXPECT_NE(engine->code_of(engine->entry_version()), nullptr);
    launch.engine = engine;
    engine::ParallelGrid plain(launch, threads);
    plain.run_to_end(threads);
    return {plain.fault(), {}};
  }
  timeline = {};
  profiler::ProfiledRun profiled(launch, {threads, timed, simulation, &timeline, &gpu_});
  profiled.execution().run_to_end(threads);
  return {profiled.execution().fault(), profiled.profile()};
}

std::vector<SimdLevel> simd_levels() {
  std::vector<SimdLevel> levels = {SimdLevel::Portable, SimdLevel::Avx2, SimdLevel::Avx512};
  std::erase_if(levels, [](SimdLevel level) { return level > host_simd_level(); });
  return levels;
}

std::string repeated(const std::string& code, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += code;
  return result;
}

std::string kernel_source(const std::string& name) {
  return read_file(SOURCE_DIR "/kernels/" + name + ".asm");
}

std::string input_error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace softwarp::test
