// A warp: plain data that can stop at any instruction and go on later.
#pragma once

#include <array>
#include <cstdint>

#include "sim/engine/events/observer.h"
#include "sim/engine/launch.h"
#include "sim/engine/warp/paths.h"

namespace softwarp::engine {

class Block;
struct Arrival;

// Memory that a state space addresses from 0.
struct Window {
  std::byte* start = nullptr;
  uint64_t size = 0;

  std::byte* find(uint64_t offset, uint64_t bytes) const {
    return offset < size && offset + bytes <= size ? start + offset : nullptr;
  }
};

class alignas(kCacheLine) Warp {
 public:
  enum class Status : uint8_t {
    Running,   // it used up its budget
    Switched,  // it was spinning, and now gives other lanes of its own a turn
    Yielded,   // it was spinning, and waits for another warp, block or the host
    Blocked,   // at a barrier, or deadlocked
    Finished,
  };

  // How far the warp is in its cluster's barrier and its wgmma groups.
  struct Progress {
    uint32_t wgmma_groups = 0;
    uint32_t cluster_arrivals = 0;
    LaneMask arriving = 0;  // the lanes that have yet to execute the latest of those
  };

  Warp(Block& block, unsigned index, Observer* observer);

  void start();
  // Executes at most `budget` instructions, and takes them off it. Throws Fault.
  Status run(int64_t& budget);
  // Executes `count` Ops from next_op() on, of which only the last may leave the straight line.
  void run_straight(int64_t count);
  // What `run` would execute next, or null if the warp is blocked or finished.
  const Op* next_op();
  bool can_run() const { return can_run_; }
  // Where some live lanes are, running or not.
  Path any_path() const { return turn_.path.op ? turn_.path : paths_.all().front(); }
  // The running path, if there is one, and the others.
  std::vector<Path> all_paths() const;
  // Ends the wait at a block barrier. `votes` of the `threads` that took part had a true predicate.
  void pass_barrier(uint32_t votes, uint32_t threads);
  // Lets sleeping lanes look again whether their wait is over. False if there are none.
  bool wake();
  // Makes `source` and `dest` refer to the registers of `path`.
  void enter(const Path& path) { banks_[0] = path.frame->registers.data(); }

  Block& block() const { return *block_; }
  Observer* observer() const { return observer_; }
  unsigned index() const { return index_; }
  LaneMask alive() const { return alive_; }
  LaneMask present() const { return present_; }
  LaneMask active() const { return turn_.path.lanes; }
  const uint32_t* thread_indices(unsigned dimension) const { return thread_indices_[dimension].data(); }
  ir::Dim3 thread_index(unsigned lane) const;
  uint64_t global_thread_index(unsigned lane) const;

  // These are for a WarpRunner.

  // One step of `run`, after next_op() has found something. Gives a status if the warp should give way.
  std::optional<Status> take_turn(int64_t& budget);
  std::span<const Path> waiting_paths() const { return paths_.all(); }
  int32_t spin_budget() const { return spin_budget_; }
  LaneMask last_spinning() const { return spinning_; }
  // False while it is busy letting starved lanes run.
  bool may_hand_over() const { return !turn_is_brief_ && spin_budget_ >= 0; }
  // Forgets the paths in the running call. They come back through `add_path`.
  void hand_over_call();
  void hand_over_turn() { turn_.path.op = nullptr; }
  // Compiled code has made a call, or come back from one.
  void switch_frame(Frame& frame) { turn_.path.frame = &frame; }
  void take_back(LaneMask alive, int32_t spin_budget);
  // All live lanes are in compiled code, and have reached a barrier.
  void wait_at(const Arrival& arrival);
  // For a warp that stays in compiled code, so that an observer sees which lanes are left.
  void note_alive(LaneMask alive) { alive_ = alive; }
  // Calls `body` as if `lanes` were running, with `rows` for their registers. It must not change the flow.
  template <class Body>
  void on_rows(std::byte* rows, LaneMask lanes, LaneMask alive, Body body) {
    const auto exchange = [&] {
      std::swap(banks_[0], rows);
      std::swap(turn_.path.lanes, lanes);
      std::swap(alive_, alive);
    };
    exchange();
    body();
    exchange();
  }

  // The rest is for handlers.

  template <class T>
  const T* source(Slot slot) const {
    return reinterpret_cast<const T*>(banks_[slot & kConstantSlot] + (slot & ~kConstantSlot));
  }
  template <class T>
  T* dest(Slot slot) const {
    return reinterpret_cast<T*>(banks_[0] + slot);
  }

  const memory::AddressSpace& global_memory() const { return *memory_; }
  // The right that a read or a write of this device needs.
  memory::Rights right_to(bool write) const { return write ? may_write_ : may_read_; }
  const Window& shared_memory() const { return shared_; }
  // For an address that is not in the block's own shared memory.
  [[gnu::noinline]] std::byte* find_in_cluster(uint64_t address, uint64_t bytes) const;
  const Window& parameters() const { return parameters_; }
  const LocalMemory& local_memory() const { return stack_.local_memory(); }
  bool has_local(uint64_t offset, uint64_t bytes) const {
    return offset < local_size() && offset + bytes <= local_size();
  }
  uint32_t local_size() const { return frame().local_end; }
  Frame& frame() const { return *turn_.path.frame; }
  CallStack& stack() { return stack_; }
  const CallStack& stack() const { return stack_; }
  Progress& progress() { return progress_; }
  const Progress& progress() const { return progress_; }

  // False once the warp has looped for so long that it should give way.
  bool spend_spin_budget(int32_t cost) { return (spin_budget_ -= cost) >= 0; }
  void exhaust_spin_budget() { spin_budget_ = -1; }
  // Ends the running path's turn at `op`. `lanes` go where the caller sends them with `add_path` or `exit`;
  // the other active lanes go on to the next instruction.
  void suspend(const Op* op, LaneMask lanes) { paths_.add({op + 1, &frame(), active() & ~lanes}); }
  void add_path(const Path& path) { paths_.add(path); }
  // Suspends with `lanes` waiting at `op`. Gives what the handler should return.
  const Op* set_aside(const Op* op, LaneMask lanes, Path::State state) {
    suspend(op, lanes);
    add_path({op, &frame(), lanes, state});
    has_unusual_waits_ |= state >= Path::State::Asleep;
    return nullptr;
  }
  void exit(LaneMask lanes) { alive_ &= ~lanes; }
  // It never runs again, and whoever waits for it waits in vain.
  void halt() { can_run_ = has_unusual_waits_ = false; }

 private:
  template <bool kObserved>
  void run_turn(int64_t& budget);
  void begin_turn(const Turn& turn);
  Status give_way();
  void continue_brief_turn();
  void complete_collectives();
  void arrive_at_barrier();
  void wake_sleepers();

  std::array<std::byte*, 2> banks_{};  // the running frame's registers, and the constants
  Turn turn_;                          // its op is null between turns
  int32_t spin_budget_ = 0;
  LaneMask alive_ = 0;
  const memory::AddressSpace* memory_;
  memory::Rights may_read_, may_write_;
  Window shared_, parameters_;

  PathSet paths_;
  CallStack stack_;
  LaneMask recently_run_ = 0;  // since the warp last yielded
  LaneMask spinning_ = 0;      // the lanes that last ran out of spin budget
  int32_t brief_calls_left_ = 0;
  bool turn_is_brief_ = false;
  bool can_run_ = false;
  bool has_unusual_waits_ = false;  // it may have paths that are asleep or gathering
  Progress progress_;

  Block* block_;
  Observer* observer_;
  unsigned index_;
  LaneMask present_ = 0;  // the lanes that have a thread
  std::array<std::array<uint32_t, kLanes>, 3> thread_indices_{};
};

}  // namespace softwarp::engine
