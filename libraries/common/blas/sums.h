// Long sums. A card adds in a tree, whose error hardly grows with the length. OpenBLAS keeps a few running
// sums, which drift by percents, so it gets short blocks and their results are added in doubles.
#pragma once

#include <vector>

#include "libraries/common/elements.h"

namespace softwarp::libs {

constexpr int kTermsInBlock = 4096;

// Calls visit(first, count).
void for_each_block(int terms, auto visit) {
  for (int64_t first = 0; first < terms; first += kTermsInBlock)
    visit(first, static_cast<int>(std::min<int64_t>(kTermsInBlock, terms - first)));
}

// Sets result(i) to alpha times a sum of many terms plus beta times itself, for `size` results.
// block(first, count, sums) writes the sums of those terms.
template <class T>
void sum_in_blocks(int terms, size_t size, T alpha, T beta, auto block, auto result) {
  using Wide = std::conditional_t<kIsComplex<T>, Number, double>;
  std::vector<T> sums(size);
  std::vector<Wide> totals(size);
  for_each_block(terms, [&](int64_t first, int count) {
    block(first, count, sums.data());
    for (size_t i = 0; i < size; ++i) totals[i] += Wide(sums[i]);
  });
  for (size_t i = 0; i < size; ++i) {
    T& value = result(i);
    value = T((Wide(alpha) * totals[i]) + (beta == T{} ? Wide{} : Wide(beta) * Wide(value)));
  }
}

}  // namespace softwarp::libs
