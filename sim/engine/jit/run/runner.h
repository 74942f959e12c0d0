// Runs a Block's warps in compiled code where there is some and it applies, and in the interpreter elsewhere.
#pragma once

#include "sim/engine/grid/compiled_tier.h"
#include "sim/engine/jit/run/call_chain.h"

namespace softwarp::jit {

class Runner final : public engine::WarpRunner {
 public:
  Runner(KernelEngine& engine, engine::Block& block);
  ~Runner() override;

  void start() override;
  Together run_together(int64_t& budget) override;
  engine::Warp::Status run(engine::Warp& warp, int64_t& budget) override;
  bool holds(const engine::Warp& warp) const override {
    return together_ || !held_[warp.index()].calls.is_empty();
  }
  void abandon() override;

 private:
  struct Heat {
    int64_t interpreted = 0, reported = 0;  // instructions
    // These start with a usual pace, since the first turns find the host's caches cold.
    int64_t timed = 4000;
    double timed_seconds = 40e-6;
    uint32_t turns = 0;
  };
  struct Held {
    CallChain calls;    // empty while the interpreter has the warp
    int64_t pause = 0;  // instructions to interpret before compiled code gets another try
  };

  void report_heat(size_t version, bool goes_on);
  bool may_go_on(const CallChain& calls);
  bool try_entering(engine::Warp& warp, int64_t& allowed);
  std::optional<engine::Warp::Status> interpret(engine::Warp& warp, int64_t& budget);
  std::optional<Stop> run_round(int64_t& budget);
  bool passes_barrier_unaided();
  void conclude(engine::Warp& warp, Stop stop);
  void stop_running_together(std::optional<Stop> last);

  Workspaces workspaces_;
  engine::Block& block_;
  std::vector<Heat> heat_;  // by version
  std::vector<Held> held_;
  uint64_t blocks_ = 0;

  // While the warps run together, the interpreter's stay as they were started, and serve block after block.
  const Workspace* together_ = nullptr;
  size_t next_warp_ = 0, stopped_warp_ = 0;
  uint32_t barrier_ = kNowhere;  // the instruction where the warps before the next stopped
};

}  // namespace softwarp::jit
