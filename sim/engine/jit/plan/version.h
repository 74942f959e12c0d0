// What compiled code is specialised for.
#pragma once

#include <string>

#include "sim/engine/program/program.h"

namespace softwarp::jit {

struct Geometry {
  ir::Dim3 block;
  uint32_t warp_size = engine::kLanes;
  SimdLevel simd = SimdLevel::Avx2;
  bool is_observed = false;  // the code raises events

  bool operator==(const Geometry&) const = default;
};

// One compilation of one of a program's functions.
struct Version {
  Geometry geometry;
  uint32_t routine = 0;
  bool is_scalar = false;           // it runs one lane, whichever that is
  bool has_generic_locals = false;  // the program makes generic addresses of local memory
};

bool makes_generic_locals(const ir::Kernel& kernel);
// All that the code depends on, as bytes: equal ones mean equal code, in one build.
std::string fingerprint(const engine::Program& program, const Version& version);

}  // namespace softwarp::jit
