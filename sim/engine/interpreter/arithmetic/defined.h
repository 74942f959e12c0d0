// Turns an instruction's definition into a handler. Each unit has a file of its own, since compiling them
// takes long.
#pragma once

#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {

template <class T>
using Plain = T;

struct Interpreter {
  using Result = Handler;

  template <class Semantics>
  Handler on_lanes(Semantics semantics) const {
    return vectorized(simd, semantics);
  }

  template <class Semantics>
  Handler rarely(Semantics) const {
    return compiled::portable<AllLanes<Semantics>>;
  }

  template <class Semantics>
  Handler per_lane(Semantics semantics) const {
    return engine::per_lane(semantics);
  }

  // Predicates are masks already, so their logic needs no lane loop.
  template <size_t kSources, class Logic>
  Handler on_flags(Logic) const {
    return [](const Op* op, Warp& warp, LaneMask lanes) {
      const auto mask = [&](size_t source) { return *warp.source<LaneMask>(op->slots[1 + source]); };
      if constexpr (kSources == 1) {
        write_predicate(warp, op->slots[0], lanes, Logic{}(mask(0)));
      } else {
        write_predicate(warp, op->slots[0], lanes, Logic{}(mask(0), mask(1)));
      }
      return op + 1;
    };
  }

  SimdLevel simd;
};

}  // namespace softwarp::engine
