// Runs a launch on the SM model, in simulated time.
#pragma once

#include <deque>

#include "sim/engine/execution.h"
#include "sim/timing/toy/sm.h"

namespace softwarp::timing {

// One host thread steps all SMs in order of time, so the same launch always takes the same cycles.
class ToyGrid final : public engine::Execution {
 public:
  // The device must have timing. `tool` and `timeline` may be null, and `max_cycles` 0 for no limit.
  ToyGrid(const engine::Launch& launch, engine::Tool* tool, Timeline* timeline, uint64_t max_cycles);

  unsigned parallelism() const override { return 1; }
  uint64_t finished_blocks() const override;

  uint64_t cycles() const;
  std::vector<uint64_t> blocks_per_sm() const;

 private:
  Progress advance() override;

  uint64_t max_cycles_;
  int64_t steps_per_slice_;
  uint64_t now_ = 0;
  std::deque<ToySm> sms_;
};

}  // namespace softwarp::timing
