#include "sim/engine/warp/warp.h"

#include <algorithm>
#include <utility>

#include "sim/engine/fault.h"
#include "sim/engine/grid/cluster.h"
#include "sim/engine/interpreter/sync/barrier.h"
#include "sim/engine/interpreter/sync/collective.h"
#include "sim/engine/interpreter/sync/waits.h"
#include "sim/engine/progress/spin_budget.h"
#include "support/bits.h"
#include "support/text.h"

namespace softwarp::engine {

constexpr int32_t kMostBriefCalls = 256;

Warp::Warp(Block& block, unsigned index, Observer* observer)
    : memory_(block.launch().memory),
      may_read_(memory::all_rights_of(block.launch().ordinal) & memory::kReading),
      may_write_(memory::all_rights_of(block.launch().ordinal) & memory::kWriting),
      shared_(block.shared_memory()),
      stack_(block.launch().block),
      block_(&block),
      observer_(observer),
      index_(index) {
  const Launch& launch = block.launch();
  banks_[kConstantSlot] = launch.program->constants();
  // Stores never look here, so the parameters stay constant.
  parameters_ = {const_cast<std::byte*>(launch.parameters.data()), launch.parameters.size()};

  const uint64_t first_thread = index * launch.device->warp_size;
  present_ = low_bits(std::min<uint64_t>(launch.device->warp_size, launch.block.count() - first_thread));
  for (const unsigned lane : SetBits(present_)) {
    const ir::Dim3 thread = launch.block.at(first_thread + lane);
    thread_indices_[0][lane] = thread.x;
    thread_indices_[1][lane] = thread.y;
    thread_indices_[2][lane] = thread.z;
  }
}

void Warp::run_straight(int64_t count) {
  block_->host_watch().spend(count);
  take_turn(count);
}

ir::Dim3 Warp::thread_index(unsigned lane) const {
  return {thread_indices_[0][lane], thread_indices_[1][lane], thread_indices_[2][lane]};
}

uint64_t Warp::global_thread_index(unsigned lane) const {
  const Launch& launch = block_->launch();
  return (block_->number() * launch.block.count()) + (index_ * launch.device->warp_size) + lane;
}

void Warp::start() {
  const Routine& entry = block_->launch().program->entry();
  alive_ = present_;
  spin_budget_ = kSpinBudget;
  recently_run_ = spinning_ = 0;
  turn_is_brief_ = has_unusual_waits_ = false;
  progress_ = {};
  can_run_ = true;
  paths_.clear();
  stack_.clear();
  Frame* frame = stack_.push(entry, nullptr, nullptr, alive_);
  if (!frame) {
    raise(Fault::Kind::IllegalAddress, *this, entry.ops.data(), 0,
          text("a thread needs {} bytes of local memory, but may have {}", entry.function->frame_size,
               CallStack::kMostLocalMemory));
  }
  begin_turn({.path = {entry.ops.data(), frame, alive_}});
}

std::vector<Path> Warp::all_paths() const {
  std::vector<Path> all(paths_.all().begin(), paths_.all().end());
  if (turn_.path.op) all.insert(all.begin(), turn_.path);
  return all;
}

void Warp::begin_turn(const Turn& turn) {
  turn_ = turn;
  recently_run_ |= turn.path.lanes;
  enter(turn.path);
}

const Op* Warp::next_op() {
  while (!turn_.path.op && can_run_) {
    if (alive_ == 0) {
      can_run_ = false;
      block_->finish_warp(*this);
      break;
    }
    complete_collectives();
    if (has_unusual_waits_) wake_sleepers();
    if (const auto turn = paths_.take_next(spinning_)) {
      begin_turn(*turn);
    } else {
      can_run_ = false;
      if (paths_.lanes_in(Path::State::AtBarrier) == alive_) arrive_at_barrier();  // which may let us go on
    }
  }
  return turn_.path.op;
}

template <bool kObserved>
void Warp::run_turn(int64_t& budget) {
  // Each of these consecutive instructions is called from its own place, which the host predicts much
  // better than one call with ever-changing targets.
  constexpr unsigned kCallSites = kObserved ? 32 : 96;
  const Turn turn = turn_;
  const Op* op = turn.path.op;
  int64_t left = budget;
  const auto must_stop = [&] { return op == turn.meeting_point || op == turn.next_path; };
  do {
#pragma GCC unroll 96
    for (unsigned site = 0; site < kCallSites; ++site) {
      if constexpr (kObserved) {
        if (observer_->sees(*op)) observer_->on_instruction(*this, *op, turn.path.lanes);
      }
      const Op* following = op + 1;
      op = op->run(op, *this, turn.path.lanes);
      if (--left == 0 || op != following || must_stop()) [[unlikely]] {
        break;
      }
    }
  } while (op && !must_stop() && left > 0);
  budget = left;

  if (op && must_stop()) paths_.add({std::exchange(op, nullptr), turn.path.frame, turn.path.lanes});
  turn_.path.op = op;
}

std::optional<Warp::Status> Warp::take_turn(int64_t& budget) {
  observer_ ? run_turn<true>(budget) : run_turn<false>(budget);
  if (turn_.path.op) return std::nullopt;
  if (turn_is_brief_) {
    continue_brief_turn();
  } else if (spin_budget_ < 0) {
    return give_way();
  }
  return std::nullopt;
}

Warp::Status Warp::run(int64_t& budget) {
  while (next_op()) {
    if (budget <= 0) return Status::Running;
    if (const auto status = take_turn(budget)) return *status;
  }
  return alive_ == 0 ? Status::Finished : Status::Blocked;
}

void Warp::hand_over_call() {
  paths_.remove_in(frame());
  hand_over_turn();
}

void Warp::take_back(LaneMask alive, int32_t spin_budget) {
  alive_ = alive;
  spin_budget_ = spin_budget;
}

void Warp::wait_at(const Arrival& arrival) {
  can_run_ = false;
  block_->arrive(*this, arrival);
}

// Lanes that have waited through a whole spin budget get a turn, even past a reconvergence point:
// they may hold the lock that the others spin on.
Warp::Status Warp::give_way() {
  spinning_ = turn_.path.lanes;
  const LaneMask starving = paths_.lanes_in(Path::State::Ready) & ~recently_run_;
  if (starving == 0) {
    recently_run_ = 0;
    spin_budget_ = kSpinBudget;
    return Status::Yielded;
  }
  begin_turn(paths_.take_one_of(starving));
  turn_is_brief_ = true;
  brief_calls_left_ = kMostBriefCalls;
  spin_budget_ = kBriefSpinBudget;
  return Status::Switched;
}

// A critical section may make calls. Anything else that ends a turn ends the brief one for good.
void Warp::continue_brief_turn() {
  const bool changed_frame = std::ranges::any_of(paths_.all(), [&](const Path& path) {
    return path.lanes == active() && path.frame != &frame() && path.state == Path::State::Ready;
  });
  turn_is_brief_ = changed_frame && --brief_calls_left_ > 0;
  spin_budget_ = turn_is_brief_ ? kBriefSpinBudget : kSpinBudget;
  if (turn_is_brief_) begin_turn(paths_.take_one_of(active()));
}

// Collectives meet by kind and member mask, wherever in the code each lane executes one.
void Warp::complete_collectives() {
  for (LaneMask unmatched = paths_.lanes_in(Path::State::AtCollective); unmatched != 0;) {
    const Path* first = nullptr;
    Exchange exchange{};
    LaneMask arrived = 0;
    for (const Path& path : paths_.all()) {
      if ((path.lanes & unmatched) == 0) continue;
      if (!first) first = &path;
      if (!same_collective(*path.op->instruction, *first->op->instruction)) continue;
      enter(path);
      contribute(exchange, *this, path.op, path.lanes);
      arrived |= path.lanes;
    }
    unmatched &= ~arrived;

    const LaneMask complete = find_complete_groups(exchange, arrived, alive_);
    if (complete == 0) continue;
    for (const Path& path : paths_.all()) {
      if ((path.lanes & complete) == 0) continue;
      enter(path);
      if (observer_) observer_->on_meeting(*this, *path.op, path.lanes & complete);
      deliver(exchange, *this, path.op, path.lanes & complete);
    }
    paths_.release(Path::State::AtCollective, complete);
  }
}

bool Warp::wake() {
  if (!has_unusual_waits_) return false;
  can_run_ = true;
  return true;
}

void Warp::wake_sleepers() {
  LaneMask woken = 0;
  for (const Path& path : paths_.all()) {
    if (path.state != Path::State::Asleep) continue;
    enter(path);
    woken |= finish_wait(*this, path.op, path.lanes);
  }
  if (woken != 0) paths_.release(Path::State::Asleep, woken);
  paths_.end_gathering(alive_);
  has_unusual_waits_ = (paths_.lanes_in(Path::State::Asleep) | paths_.lanes_in(Path::State::Gathering)) != 0;
}

std::byte* Warp::find_in_cluster(uint64_t address, uint64_t bytes) const {
  const Block* owner = block_->cluster().owner_of(address, *block_);
  return owner ? owner->shared_memory().find(shared_offset_of(address), bytes) : nullptr;
}

void Warp::arrive_at_barrier() {
  std::optional<Arrival> whole;
  for (const Path& path : paths_.all()) {
    enter(path);
    const Arrival part = read_arrival(*this, path.op, path.lanes);
    if (!whole) {
      whole = part;
      continue;
    }
    if (part.barrier != whole->barrier) return;  // neither can complete: the block reports the deadlock
    whole->waits |= part.waits;
    whole->votes += part.votes;
    whole->threads += part.threads;
  }
  if (whole) block_->arrive(*this, *whole);
}

void Warp::pass_barrier(uint32_t votes, uint32_t threads) {
  for (const Path& path : paths_.all()) {
    enter(path);
    write_barrier_result(*this, path.op, path.lanes, votes, threads);
  }
  paths_.release(Path::State::AtBarrier, kAllLanes);
  can_run_ = true;
}

}  // namespace softwarp::engine
