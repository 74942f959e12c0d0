#include "sim/timing/toy/grid.h"

#include <algorithm>

#include "sim/timing/gpu/polling.h"
#include "support/text.h"

namespace softwarp::timing {

ToyGrid::ToyGrid(const engine::Launch& launch, engine::Tool* tool, Timeline* timeline, uint64_t max_cycles)
    : Execution(launch),
      max_cycles_(max_cycles == 0 ? ToySm::kNever : max_cycles),
      steps_per_slice_(may_wait(launch.kernel()) ? kStepsPerWaitingSlice : 1 << 16) {
  for (uint32_t index = 0; index < launch.device->sms; ++index)
    sms_.emplace_back(launch, index, now_, tool, timeline);
}

engine::Execution::Progress ToyGrid::advance() {
  for (int64_t steps = 0; now_ != ToySm::kNever;) {
    const bool slice_is_over = steps >= steps_per_slice_;
    if (slice_is_over || now_ >= max_cycles_) {
      // Some SM has something to do, so it has a block that is not finished.
      const engine::Block& block = *std::ranges::find_if(sms_, &ToySm::running_block)->running_block();
      if (!slice_is_over) {
        block.stop(engine::Fault::Kind::Timeout,
                   text("still running after {} cycles (an endless loop? --max-cycles raises the limit)",
                        max_cycles_));
      }
      check_timeout(block);
      return Progress::More;
    }
    uint64_t next = ToySm::kNever;
    for (ToySm& sm : sms_) {
      for (; sm.next_cycle() == now_; ++steps) sm.step();
      next = std::min(next, sm.next_cycle());
    }
    now_ = next;
  }
  return Progress::Drained;
}

uint64_t ToyGrid::finished_blocks() const {
  uint64_t count = 0;
  for (const ToySm& sm : sms_) count += sm.finished_blocks();
  return count;
}

uint64_t ToyGrid::cycles() const {
  return std::ranges::max_element(sms_, {}, &ToySm::end_cycle)->end_cycle();
}

std::vector<uint64_t> ToyGrid::blocks_per_sm() const {
  std::vector<uint64_t> counts;
  counts.reserve(sms_.size());
  for (const ToySm& sm : sms_) counts.push_back(sm.block_count());
  return counts;
}

}  // namespace softwarp::timing
