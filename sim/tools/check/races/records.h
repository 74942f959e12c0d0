// One past access to a word, in 64 bits.
#pragma once

#include "sim/engine/launch.h"
#include "sim/tools/check/races/clocks.h"
#include "support/bits.h"

namespace softwarp::check {

// From the top: thread, clock, site, and a mask of the word's bytes. 0 is no access.
using Record = uint64_t;
constexpr Record kWordBytes = 0xf;
constexpr unsigned kLaneKeyBits = 5;

// Who makes an access. Asynchronous work counts as a thread of its own, so a barrier
// among the real threads does not order it.
enum class Agent : uint8_t { Thread, Copy, BulkLoad, BulkRead, BulkWrite, Product };
constexpr unsigned kAgents = 6;
constexpr bool uses_async_proxy(Agent agent) { return agent != Agent::Thread && agent != Agent::Copy; }

// The fields are as wide as the launch needs, and the clock gets what is left.
class RecordFormat {
 public:
  RecordFormat(const engine::Launch& launch, size_t sites, bool has_agents)
      : block_bits_(kLaneKeyBits + std::bit_width((launch.block.count() - 1) / launch.device->warp_size)),
        grid_bits_(std::min<unsigned>(block_bits_ + std::bit_width(launch.grid.count() - 1), kMostGridBits)),
        clock_shift_(4 + std::bit_width(sites)),
        thread_shift_(std::min(63 - grid_bits_ - (has_agents ? 3 : 0), clock_shift_ + 31)),
        last_clock_(low_bits(thread_shift_ - std::min(clock_shift_, thread_shift_))) {}

  unsigned block_bits() const { return block_bits_; }
  Clock last_clock() const { return last_clock_; }
  ThreadKey key(uint64_t block, unsigned warp) const {
    return (block << block_bits_ | warp << kLaneKeyBits) & low_bits(grid_bits_);
  }
  ThreadKey agent_key(ThreadKey thread, Agent agent) const {
    return thread | ThreadKey{static_cast<uint8_t>(agent)} << grid_bits_;
  }

  // Without its bytes.
  Record record(ThreadKey thread, Clock clock, uint32_t site) const {
    return thread << thread_shift_ | Record{clock} << clock_shift_ | Record{site} << 4;
  }
  static Record of_site(uint32_t site) { return Record{site} << 4; }
  ThreadKey thread_of(Record record) const { return record >> thread_shift_; }
  Clock clock_of(Record record) const { return record >> clock_shift_ & last_clock_; }
  uint32_t site_of(Record record) const { return (record & low_bits(clock_shift_)) >> 4; }

  // For comparing records without taking them apart.
  Record thread_unit() const { return Record{1} << thread_shift_; }
  Record clock_field(Clock clock) const { return Record{clock} << clock_shift_; }

  Agent agent_of(ThreadKey thread) const { return static_cast<Agent>(thread >> grid_bits_); }
  uint64_t block_of(ThreadKey thread) const { return (thread & low_bits(grid_bits_)) >> block_bits_; }
  unsigned warp_of(ThreadKey thread) const { return (thread & low_bits(block_bits_)) >> kLaneKeyBits; }
  static unsigned lane_of(ThreadKey thread) { return thread % engine::kLanes; }

 private:
  static constexpr unsigned kMostGridBits = 38;  // more threads than anybody will wait for

  unsigned block_bits_, grid_bits_, clock_shift_, thread_shift_;
  Clock last_clock_;
};

}  // namespace softwarp::check
