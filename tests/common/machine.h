// Runs kernels inside the test's own process.
#pragma once

#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/model/profile.h"
#include "sim/engine/fault.h"
#include "sim/engine/launch.h"
#include "sim/timing/gpu/simulation.h"
#include "sim/timing/toy/timeline.h"

namespace softwarp::test {

struct Outcome {
  std::optional<engine::Fault> fault;
  report::LaunchProfile profile;

  uint64_t cycles() const { return static_cast<uint64_t>(profile.metrics["sm__cycles_elapsed.max"]); }
  std::string message() const { return fault ? fault->what() : ""; }
  bool failed_with(engine::Fault::Kind kind) const { return fault && fault->kind() == kind; }
};

// A device with 2 MiB of zeroed global memory.
class Machine {
 public:
  static constexpr size_t kBytes = memory::AddressSpace::kPageSize;

  explicit Machine(const std::vector<std::string>& device_settings = {}, const std::string& device = "toy");

  // Every pointer or 64-bit parameter gets the address of the memory.
  Outcome run_isa(const std::string& source, ir::Dim3 grid = {}, ir::Dim3 block = {});
  // `module` needs no header, and has a kernel called k.
  Outcome run_module(const std::string& module, ir::Dim3 grid = {}, ir::Dim3 block = {});
  // The body of a kernel with registers %p, %h, %r and %d (predicates and 16, 32 and 64 bits). %r0 is the
  // thread's index in the grid, %base the memory's address and %own the address of word %r0.
  Outcome run_ptx(const std::string& body, ir::Dim3 grid = {}, ir::Dim3 block = {},
                  const std::string& declarations = "");

  template <class T = int32_t>
  std::span<T> memory() const {
    return {reinterpret_cast<T*>(space_.backing_of(base_)), kBytes / sizeof(T)};
  }
  uint64_t address() const { return base_; }
  std::vector<int32_t> words(size_t count, size_t first = 0) const;
  std::vector<float> floats(size_t count) const {
    return {memory<float>().data(), memory<float>().data() + count};
  }

  std::string target = "sm_90";
  ir::Dim3 cluster;
  bool timed = false;
  // Unless it is timed or `simd` is the portable level: no profile, and compiled code. To run every test in
  // this way, set MACHINE_COMPILES.
  bool compiled = std::getenv("MACHINE_COMPILES") != nullptr;
  bool optimizes = true;  // the compiled code
  unsigned threads = 1;
  timing::SimulationOptions simulation;
  double timeout_seconds = 60;
  SimdLevel simd = host_simd_level();
  timing::Timeline timeline;
  std::shared_ptr<const engine::Program> program;  // the last one run

 private:
  Outcome run(ir::Dim3 grid, ir::Dim3 block);

  device::Profile device_;
  timing::Gpu gpu_{device_};
  memory::AddressSpace space_{kBytes};
  uint64_t base_;
};

// The levels that this host can run.
std::vector<SimdLevel> simd_levels();
std::string repeated(const std::string& code, int times);
std::string kernel_source(const std::string& name);

// The message of the InputError that `action` throws, or "" if it throws none.
std::string input_error_of(const std::function<void()>& action);

}  // namespace softwarp::test
