// One streaming multiprocessor. It decides which warp issues when; the interpreter executes the instruction.
#pragma once

#include <memory>
#include <queue>
#include <vector>

#include "sim/engine/grid/cluster.h"
#include "sim/timing/toy/timeline.h"
#include "sim/timing/toy/warp_scheduler.h"

namespace softwarp::timing {

// Blocks are dealt round-robin: SM i of n runs blocks i, i + n, and so on, as many at once as fit.
class ToySm {
 public:
  static constexpr uint64_t kNever = ~uint64_t{0};

  // `now` is the device's clock. `tool` and `timeline` may be null.
  ToySm(const engine::Launch& launch, uint32_t index, const uint64_t& now, engine::Tool* tool,
        Timeline* timeline);

  // The next cycle in which it has something to do, or kNever once all its blocks have ended.
  uint64_t next_cycle() const { return next_cycle_; }
  // Call when the clock stands at next_cycle(). Throws Fault.
  void step();

  uint64_t end_cycle() const { return end_cycle_; }
  uint64_t block_count() const { return block_count_; }
  uint64_t finished_blocks() const;
  // One that has not finished; null before the first step and after the last.
  const engine::Block* running_block() const;

 private:
  enum class State : uint8_t { Empty, Ready, WaitingForMemory, Blocked };

  struct Issued {
    const ir::Instruction* instruction = nullptr;  // null if the warp had only implicit ones left
    engine::LaneMask active = 0;
    bool waits_for_memory = false;
  };

  engine::Warp& warp_in(uint32_t slot) const {
    return blocks_[slot / warps_per_block_]->block(0).warps()[slot % warps_per_block_];
  }
  WarpName name_of(uint32_t slot) const { return {warp_in(slot).block().number(), warp_in(slot).index()}; }
  void start_block(uint32_t place);
  void make_ready(uint32_t slot);
  void issue(uint32_t slot);
  Issued execute(engine::Warp& warp);
  void settle_block(uint32_t place);
  void record(TimelineEntry entry) const;

  const engine::Launch& launch_;
  uint32_t index_;
  const uint64_t& now_;
  engine::Tool* tool_;
  Timeline* timeline_;
  uint32_t warps_per_block_;
  uint64_t issue_cycles_;
  uint64_t block_count_;
  uint64_t blocks_started_ = 0;

  // The toy has no clusters, so each is one block.
  std::vector<std::unique_ptr<engine::Cluster>> blocks_;  // by place; a place has warps_per_block_ slots
  std::vector<State> states_;                             // by slot
  WarpScheduler scheduler_;
  using Wake = std::pair<uint64_t, uint32_t>;  // cycle, slot
  std::priority_queue<Wake, std::vector<Wake>, std::greater<>> sleepers_;
  uint64_t next_cycle_;
  uint64_t end_cycle_ = 0;
};

}  // namespace softwarp::timing
