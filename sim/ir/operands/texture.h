// The operands of tex, tld4, suld, sust and sured. What a geometry lacks is an immediate zero.
#pragma once

#include "sim/ir/opcode.h"

namespace softwarp::ir {

// Positions among the sources. Coordinates, offsets and gradients have three axes each.
struct TextureSource {
  static constexpr unsigned kHandle = 0;
  static constexpr unsigned kLayer = 1;
  static constexpr unsigned kCoordinates = 2;
  static constexpr unsigned kValues = 5;   // of sust and sured
  static constexpr unsigned kOffsets = 5;  // of tex and tld4
  static constexpr unsigned kDetail = 8;   // a level, or two gradients
};

// A fetch has four values and then a predicate, sinks where it names fewer.
constexpr unsigned kFetchResults = 5;

inline bool is_layered(const Operation& access) {
  return access.has(Modifier::Layered1, Modifier::Layered2, Modifier::LayeredCube);
}

inline bool is_cube(const Operation& access) { return access.has(Modifier::Cube, Modifier::LayeredCube); }

inline unsigned axes_of(const Operation& access) {
  if (access.has(Modifier::Dim1, Modifier::Layered1)) return 1;
  return access.has(Modifier::Dim2, Modifier::Layered2) ? 2 : 3;
}

}  // namespace softwarp::ir
