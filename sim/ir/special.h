// Special registers, such as %tid.x and %clock.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/enums.h"

namespace softwarp::ir {

enum class Special : uint8_t {
#define SPECIAL(name, group, axis) name,
#include "sim/ir/table/specials.inc"
#undef SPECIAL
};
SOFTWARP_UNORDERED(Special);

enum class SpecialGroup : uint8_t {
  ThreadIndex,
  BlockSize,
  BlockIndex,
  GridSize,
  ClusterIndex,
  ClusterCount,
  IndexInCluster,
  ClusterSize,
  OfLane,  // it depends on the lane's number alone
  Clock,
  Other,
};

struct SpecialInfo {
  std::string_view name;
  SpecialGroup group;
  unsigned axis;  // 0 for x
};

inline constexpr std::array kSpecials = {
#define SPECIAL(name, group, axis) SpecialInfo{#name, SpecialGroup::group, axis},
#include "sim/ir/table/specials.inc"
#undef SPECIAL
};

constexpr const SpecialInfo& info(Special special) { return kSpecials[static_cast<size_t>(special)]; }

}  // namespace softwarp::ir
