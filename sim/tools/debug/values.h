// What the debugger's expressions yield: a value in each lane.
#pragma once

#include "sim/tools/debug/scene.h"

namespace softwarp::debug {

struct Value {
  std::array<uint64_t, engine::kLanes> bits{};
  ir::Type type = ir::Type::S64;
  LaneMask valid = engine::kAllLanes;
  ir::Type pointee = ir::Type::None;  // if it is a pointer; its bits are then a generic address
  // If it was read from memory, where from, and how many elements are wanted.
  std::optional<std::array<uint64_t, engine::kLanes>> addresses = {};
  uint64_t count = 1;

  static Value uniform(uint64_t bits, ir::Type type, ir::Type pointee = ir::Type::None);
  int64_t integer(unsigned lane) const;
  double real(unsigned lane) const;
};

// The thread whose registers and memory a name means.
struct Viewpoint {
  const engine::Warp& warp;
  const engine::Frame& frame;
  LaneMask lanes;  // those on its path
  unsigned lane;

  static Viewpoint of(const Scene& scene) {
    return {scene.warp(), *scene.path().frame, scene.path().lanes, scene.lane()};
  }
  // Nothing where a kernel would fault.
  std::optional<uint64_t> read(unsigned in_lane, uint64_t address, ir::Type type) const;
};

// `format` is one of gdb's letters d, u, x, t and f, or 0. These throw InputError.
std::string show_across_lanes(const Value& value, const Viewpoint& view, char format);
std::string show_memory(const Viewpoint& view, uint64_t address, ir::Type type, uint64_t count, char format);

}  // namespace softwarp::debug
