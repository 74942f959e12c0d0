// Takes memory instructions apart into accesses, and moves undefined values between memory and registers.
#pragma once

#include "sim/tools/check/races/races.h"

namespace softwarp::check {

// For one block. Each call comes before the instruction runs.
class MemoryChecker {
 public:
  explicit MemoryChecker(BlockState& block) : block_(block), races_(block) {}

  void start();
  void check_single(const engine::Warp& warp, const engine::Op& op, LaneMask lanes);
  void check_matrix(const engine::Warp& warp, const engine::Op& op);
  void check_copy(const engine::Warp& warp, const engine::Op& op, LaneMask lanes);
  void check_bulk_copy(const engine::Warp& warp, const engine::Op& op, unsigned lane);
  void check_mbarrier(const engine::Warp& warp, const engine::Op& op, unsigned lane);
  void check_map_copy(const engine::Warp& warp, const engine::Op& op, unsigned lane);

  // `use` goes on from "the value", as in "decides a branch".
  void report_use(const Origin& origin, const engine::Warp& warp, const engine::Op& op, unsigned lane,
                  std::string_view use);

 private:
  // Masks of undefined bytes, by lane.
  using Missing = std::array<uint16_t, kLanes>;

  Access access_of(const engine::Warp& warp, const engine::Op& op, Access::Kind kind, unsigned size,
                   LaneMask lanes) const {
    return {warp, block_.launch.sites.of(op), kind, size, lanes};
  }
  UndefinedValues& undefined_in(const engine::Warp& warp);
  void load(const Access& access, const Part& part);
  void store(const Access& access, const Part& part);
  void update(const Access& access, const Part& part);
  // For data that goes through no register that we follow. The first gives the lanes with undefined bytes.
  LaneMask read_data(const Access& access, Missing& missing);
  void write_data(const Access& access, const Missing& missing);
  void copy(const Access& from, Access& to);

  BlockState& block_;
  RaceFinder races_;
};

}  // namespace softwarp::check
