// Long sums. A card adds in a tree, whose error hardly grows with the length. OpenBLAS keeps a few running
// sums, which drift by percents, so it gets short blocks and their results are added in doubles.
#pragma once

#include <vector>

#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

constexpr int kTermsInBlock = 4096;

// Calls visit(first, count).
void for_each_block(int terms, auto visit) {
  for (int64_t first = 0; first < terms; first += kTermsInBlock)
    visit(first, static_cast<int>(std::min<int64_t>(kTermsInBlock, terms - first)));
}

// A vector as BLAS takes it: with a negative step, its first element is the last in memory.
template <class T>
struct Vector {
  Vector(T* address, int count, int distance)
      : start(reach_vector(address, count, distance)), size(count), step(distance) {}
  T* part(int64_t first, int count) const {
    return start + (step >= 0 ? first * step : (first + count - size) * step);
  }

  T* start;
  int size, step;
};

// Sets result(i) to alpha times a sum of many terms plus beta times itself, for `size` results.
// block(first, count, sums) writes the sums of those terms.
template <class T>
void sum_in_blocks(int terms, size_t size, Number alpha, Number beta, auto block, auto result) {
  std::vector<T> sums(size);
  std::vector<std::conditional_t<kIsComplex<T>, Number, double>> totals(size);
  for_each_block(terms, [&](int64_t first, int count) {
    block(first, count, sums.data());
    for (size_t i = 0; i < size; ++i)
      totals[i] += from_number<std::decay_t<decltype(totals[i])>>(to_number(sums[i]));
  });
  for (size_t i = 0; i < size; ++i) {
    T& value = result(i);
    if constexpr (kIsComplex<T>) {
      value = from_number<T>((alpha * totals[i]) + (beta == 0.0 ? 0 : beta * to_number(value)));
    } else {
      value = static_cast<T>((alpha.real() * totals[i]) + (beta == 0.0 ? 0 : beta.real() * value));
    }
  }
}

}  // namespace softwarp::libs::cublas
