#include "sim/timing/toy/sm.h"

#include <algorithm>

#include "sim/engine/events/traffic.h"
#include "support/bits.h"

namespace softwarp::timing {
namespace {

// A warp waits for what it reads from global memory. Nothing else has a latency.
bool waits_for_memory(const engine::Warp& warp, const engine::Op& op) {
  const ir::Instruction& instruction = *op.instruction;
  if (ir::unit_of(instruction.opcode) != ir::Unit::Memory || instruction.dests.empty()) return false;
  const engine::LaneMask lanes = engine::guarded_lanes(warp, op, warp.active());
  if (instruction.space != ir::Space::Generic) return lanes != 0 && instruction.space == ir::Space::Global;
  const auto* addresses = warp.source<uint64_t>(op.all_slots[instruction.dests.size()]);
  bool any_global = false;
  for (const unsigned lane : SetBits(lanes))
    any_global |= ir::space_of(addresses[lane] + op.offset) == ir::Space::Global;
  return any_global;
}

bool is_running(const std::unique_ptr<engine::Cluster>& block) { return block && !block->finished(); }

uint64_t blocks_dealt_to(uint32_t sm, const engine::Launch& launch) {
  const uint64_t blocks = launch.grid.count();
  return sm < blocks ? divide_up(blocks - sm, launch.device->sms) : 0;
}

}  // namespace

ToySm::ToySm(const engine::Launch& launch, uint32_t index, const uint64_t& now, engine::Tool* tool,
             Timeline* timeline)
    : launch_(launch),
      index_(index),
      now_(now),
      tool_(tool),
      timeline_(timeline),
      warps_per_block_(divide_up(launch.block.count(), launch.device->warp_size)),
      issue_cycles_(divide_up(launch.device->warp_size, launch.device->cores)),
      block_count_(blocks_dealt_to(index, launch)),
      blocks_(std::min<uint64_t>(block_count_, launch.blocks_per_sm())),
      states_(blocks_.size() * warps_per_block_),
      scheduler_(launch.device->scheduler, states_.size()),
      next_cycle_(block_count_ == 0 ? kNever : 0) {}

const engine::Block* ToySm::running_block() const {
  const auto found = std::ranges::find_if(blocks_, is_running);
  return found == blocks_.end() ? nullptr : &(*found)->running_block();
}

uint64_t ToySm::finished_blocks() const {
  return blocks_started_ - std::ranges::count_if(blocks_, is_running);
}

void ToySm::step() {
  while (blocks_started_ < blocks_.size()) start_block(blocks_started_);
  for (; !sleepers_.empty() && sleepers_.top().first <= now_; sleepers_.pop())
    make_ready(sleepers_.top().second);

  if (scheduler_.has_ready()) {
    issue(scheduler_.take());
  } else if (!sleepers_.empty()) {
    next_cycle_ = sleepers_.top().first;
    if (timeline_) record({index_, now_, next_cycle_ - now_});
  } else if (const engine::Block* stuck = running_block()) {
    stuck->cluster().report_deadlock();
  }
  if (!scheduler_.has_ready() && sleepers_.empty() && !running_block()) next_cycle_ = kNever;
}

void ToySm::start_block(uint32_t place) {
  if (!blocks_[place]) blocks_[place] = std::make_unique<engine::Cluster>(launch_, tool_, &now_);
  blocks_[place]->start(index_ + (blocks_started_++ * launch_.device->sms), index_);
  for (uint32_t warp = 0; warp < warps_per_block_; ++warp) make_ready((place * warps_per_block_) + warp);
}

void ToySm::make_ready(uint32_t slot) {
  states_[slot] = State::Ready;
  scheduler_.make_ready(slot);
}

void ToySm::issue(uint32_t slot) {
  engine::Warp& warp = warp_in(slot);
  const uint32_t releases = warp.block().cluster().releases();
  const Issued issued = execute(warp);
  uint64_t ready_cycle = now_;
  if (issued.instruction) {
    if (timeline_) record({index_, now_, issue_cycles_, issued.instruction, name_of(slot), issued.active});
    next_cycle_ = now_ + issue_cycles_;
    ready_cycle = next_cycle_ + (issued.waits_for_memory ? launch_.device->latency : 0);
  }
  end_cycle_ = std::max(end_cycle_, ready_cycle);

  if (!warp.can_run()) {
    states_[slot] = warp.alive() != 0 ? State::Blocked : State::Empty;
  } else if (ready_cycle > next_cycle_) {
    states_[slot] = State::WaitingForMemory;
    sleepers_.emplace(ready_cycle, slot);
  } else {
    make_ready(slot);
  }
  if (!warp.can_run() || warp.block().cluster().releases() != releases) {
    settle_block(slot / warps_per_block_);
  }
}

// Executes one source instruction: the counted one, and the implicit ones around it.
ToySm::Issued ToySm::execute(engine::Warp& warp) {
  Issued issued;
  while (const engine::Op* op = warp.next_op()) {
    const ir::Instruction& next = *op->instruction;
    if (issued.instruction) {
      // Running off the end of the kernel takes no turn of its own.
      const bool belongs =
          next.location.line == issued.instruction->location.line || next.opcode == ir::Opcode::Exit;
      if (!next.implicit || !belongs) break;
    } else if (!next.implicit) {
      issued = {&next, warp.active(), waits_for_memory(warp, *op)};
    }
    int64_t budget = 1;
    if (warp.run(budget) == engine::Warp::Status::Yielded) scheduler_.rotate_once();
  }
  return issued;
}

// After a barrier or an exit: wakes the warps that it released, and replaces a block that has ended.
void ToySm::settle_block(uint32_t place) {
  for (uint32_t slot = place * warps_per_block_; slot < (place + 1) * warps_per_block_; ++slot) {
    if (states_[slot] == State::Blocked && warp_in(slot).can_run()) make_ready(slot);
  }
  if (blocks_[place]->finished() && blocks_started_ < block_count_) start_block(place);
}

void ToySm::record(TimelineEntry entry) const {
  if (timeline_->entries.size() == Timeline::kMostEntries) {
    timeline_->is_cut_short = true;
    return;
  }
  for (uint32_t slot = 0; slot < states_.size(); ++slot) {
    if (states_[slot] == State::WaitingForMemory) entry.waiting_for_memory.push_back(name_of(slot));
    if (states_[slot] == State::Blocked) entry.waiting_at_barrier.push_back(name_of(slot));
  }
  timeline_->entries.push_back(std::move(entry));
}

}  // namespace softwarp::timing
