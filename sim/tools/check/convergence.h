// Finds barriers and collectives that not all of their threads execute.
#pragma once

#include <map>

#include "sim/tools/check/state.h"

namespace softwarp::check {

// A thread that has exited need not come to a barrier. But one that went round it, and did what comes after
// it, shows that the barrier stands in a divergent branch. For one block.
class Convergence {
 public:
  explicit Convergence(Shard& shard) : shard_(shard) {}

  void start(size_t warps);
  // Of a store, or the like.
  void note_effect(const engine::Warp& warp, const engine::Op& op, LaneMask lanes);
  void note_arrival(const engine::Warp& warp, const engine::Arrival& arrival);
  void check_barrier(std::span<engine::Warp* const> waiting);
  // For the lanes that have one member mask.
  void check_members(const engine::Warp& warp, const engine::Path& path, LaneMask members,
                     const uint32_t* all_masks);

 private:
  // The lanes whose latest effect was this Op of the kernel's own function, or within its call.
  using Effects = std::vector<std::pair<const engine::Op*, LaneMask>>;

  void check_absent(Defect::Kind kind, const engine::Warp& warp, const engine::Path& path,
                    const engine::Warp& other, LaneMask absent);
  bool is_only_after(const engine::Op& effect, const engine::Op& sync);

  Shard& shard_;
  std::vector<Effects> effects_;                     // by warp
  std::vector<std::vector<engine::Path>> arrivals_;  // likewise, at its latest barrier
  std::map<std::pair<uint32_t, uint32_t>, bool> is_only_after_;
};

}  // namespace softwarp::check
