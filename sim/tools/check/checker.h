// Finds memory errors, races and misused barriers. docs/reference/checking.md has the rules.
#pragma once

#include "sim/engine/execution.h"
#include "sim/tools/check/races/shadow_memory.h"
#include "sim/tools/check/reporter.h"
#include "sim/tools/check/sites.h"

namespace softwarp::check {

// One for an address space, from before its first allocation. Thread-safe; one thread at a time calls the
// sink.
class Checker {
 public:
  Checker(memory::AddressSpace& memory, FindingLog::Sink sink);

  // Runs on one host thread at a time. Its faults are among its findings.
  std::unique_ptr<engine::Execution> start(const engine::Launch& launch);

  // For the host's call that is under way on this thread.
  void report_bad_free(uint64_t address);
  void report_bad_copy(uint64_t address, const std::string& why);
  void report_call(Defect::Kind kind, std::string message);
  // Of one device, or of all.
  void report_leaks(std::optional<int> device);

 private:
  class Run;

  const Sites& sites_of(const std::shared_ptr<const engine::Program>& program);
  void add_call(Defect::Kind kind, std::string message, const TrackedAllocation* region);

  Allocations allocations_;  // its lock is that of all the rest
  SimdLevel simd_ = preferred_simd_level();
  FindingLog log_;
  ShadowPool shadow_pool_;
  std::map<std::weak_ptr<const engine::Program>, Sites, std::owner_less<>> sites_;
};

}  // namespace softwarp::check
