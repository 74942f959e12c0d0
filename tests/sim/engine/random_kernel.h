// Seeded random kernels without races, so that every correct engine leaves the same bits in memory.
#pragma once

#include <cstdint>
#include <string>

#include "sim/ir/types.h"

namespace softwarp::test {

struct RandomKernel {
  // At the start of its memory. It writes only after them.
  static constexpr size_t kInputBytes = 1 << 17;

  std::string module;  // for Machine::run_module
  ir::Dim3 grid, block;
};

RandomKernel random_kernel(uint64_t seed);

}  // namespace softwarp::test
