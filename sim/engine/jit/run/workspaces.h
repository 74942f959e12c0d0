// A Block's workspaces, each made when its function has been compiled.
#pragma once

#include <chrono>

#include "sim/engine/jit/kernel_engine.h"
#include "sim/engine/jit/run/workspace.h"

namespace softwarp::jit {

class Workspaces {
 public:
  Workspaces(KernelEngine& engine, engine::Block& block)
      : engine_(engine), block_(block), made_(engine.versions()) {}

  KernelEngine& engine() const { return engine_; }
  // The version that suits so many lanes.
  size_t version_for(const engine::Routine& routine, LaneMask lanes) const {
    return KernelEngine::version_of(&routine - block_.launch().program->routines().data(),
                                    std::has_single_bit(lanes));
  }

  // Null while there is no code.
  Workspace* find(size_t version) {
    std::unique_ptr<Workspace>& workspace = made_[version];
    if (!workspace) [[unlikely]] {
      const Code* code = engine_.code_of(version);
      if (code) workspace = std::make_unique<Workspace>(*code, block_);
      if (code && code->awaits_optimizing) quick_.push_back(version);
    }
    return workspace.get();
  }

  // Vector code can run a single lane too.
  Workspace* best_for(const engine::Routine& routine, LaneMask lanes) {
    Workspace* best = find(version_for(routine, lanes));
    return best || engine_.geometry().block.count() == 1 ? best
                                                         : find(version_for(routine, engine::kAllLanes));
  }

  void revoke_waivers() const {
    for (const std::unique_ptr<Workspace>& workspace : made_) {
      if (workspace) workspace->revoke_waivers();
    }
  }

  // Calls `run`, and counts its time for each function that has only quick code. Reading the clock takes as
  // long as a short block, so only some calls are timed.
  template <class Run>
  auto heating(Run run) {
    constexpr uint32_t kCallsPerTiming = 7;
    const bool is_timed = !quick_.empty() && calls_++ % kCallsPerTiming == 0;
    const auto start = is_timed ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
    const auto result = run();
    if (!is_timed) return result;
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::erase_if(quick_, [&](size_t version) { return !made_[version]->code().awaits_optimizing; });
    for (const size_t version : quick_)
      engine_.add_heat(version, spent.count() * std::min(calls_, kCallsPerTiming), 0);
    return result;
  }

 private:
  KernelEngine& engine_;
  engine::Block& block_;
  std::vector<std::unique_ptr<Workspace>> made_;
  std::vector<size_t> quick_;
  uint32_t calls_ = 0;
};

}  // namespace softwarp::jit
