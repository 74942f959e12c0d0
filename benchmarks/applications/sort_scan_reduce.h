// What the Thrust and CUB programs compute: the sorted keys, then their prefix sums, then the total.
#pragma once

#include <numeric>

#include "../harness.h"

inline std::vector<uint32_t> sort_scan_and_reduce(std::vector<uint32_t> keys) {
  const auto n = static_cast<ptrdiff_t>(keys.size());
  std::sort(keys.begin(), keys.end());
  keys.resize((2 * n) + 1);
  std::partial_sum(keys.begin(), keys.begin() + n, keys.begin() + n);
  keys.back() = std::accumulate(keys.begin(), keys.begin() + n, uint32_t{0});
  return keys;
}
