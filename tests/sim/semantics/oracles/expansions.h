// What both sides of expansions.inc use.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

namespace softwarp::oracle {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// What one thread reads and writes. A narrower value is in the low bytes.
struct Sample {
  Uint128 x, y, z, w;
  Uint128 result;
  int n;
};

template <class T>
__host__ __device__ T value_in(Uint128 bits) {
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <class T>
__host__ __device__ Uint128 bits_of(T value) {
  Uint128 bits = 0;
  memcpy(&bits, static_cast<const void*>(&value), sizeof value);
  return bits;
}

template <class T>
struct Several {
  T values[4];
};

template <class T>
__host__ __device__ Several<T> several(T x, T y, T z, T w) {
  return {{x, y, z, w}};
}

template <class T, class Function>
__host__ __device__ T one_of_two(int n, Function function) {
  T first = 0;
  T second = 0;
  function(&first, &second);
  return n % 2 ? second : first;
}

}  // namespace softwarp::oracle

#define OPERANDS(Stored, Used, sample)                                                            \
  [[maybe_unused]] const Used x = value_in<Stored>((sample).x), y = value_in<Stored>((sample).y), \
                              z = value_in<Stored>((sample).z), w = value_in<Stored>((sample).w); \
  [[maybe_unused]] const int n = (sample).n
