// One host thread's record of one load, store or atomic instruction.
#pragma once

#include <tuple>

#include "sim/engine/grid/block.h"
#include "sim/tools/profile/counts.h"

namespace softwarp::profiler {

// Most instructions keep one pattern and only move it about, so the last pattern's analysis is kept.
class AccessSite {
 public:
  AccessSite(const engine::Launch& launch, const engine::Op& op);

  // `lanes` are those that take part, never none. `is_opening` marks the first request of a warp that is
  // resident from the start.
  void count(const engine::Warp& warp, engine::LaneMask lanes, bool is_opening,
             std::vector<uint64_t>& sectors_by_channel);
  void absorb(const AccessSite& other);
  void report(InstructionCounts& counts) const;

 private:
  // The span bounds how many of the sectors can be different ones.
  struct ChannelLoad {
    uint64_t sectors = 0, first = ~uint64_t{0}, last = 0;
  };
  struct Request {
    const engine::Warp& warp;
    bool is_opening;
    std::vector<uint64_t>& sectors_by_channel;
  };

  template <class Address>
  void count(const Request& request, const Address* row, engine::LaneMask lanes);
  template <class Address>
  bool repeats(const Address* row, engine::LaneMask lanes, Address shift);
  template <class Address>
  Address* last_row() {
    return std::get<std::array<Address, engine::kLanes>>(last_rows_).data();
  }
  void analyze();
  unsigned count_sectors(const Request& request, uint64_t shift);
  void consider(const Example& candidate, uint64_t shift);

  const engine::Launch& launch_;
  const engine::Op& op_;
  engine::Slot address_slot_;
  bool has_wide_addresses_;
  RequestKind access_;
  unsigned sector_bits_, chunk_bits_;

  // The last pattern that was analysed. The register's row is kept as it was, which is quicker to compare.
  Example pattern_;
  std::tuple<std::array<uint32_t, engine::kLanes>, std::array<uint64_t, engine::kLanes>> last_rows_;
  unsigned pattern_bytes_ = 0;
  device::Footprint footprint_;

  Table<Memory, Traffic, 4> traffic_{};
  std::optional<Example> worst_;
  std::vector<ChannelLoad> opening_;
};

}  // namespace softwarp::profiler
