// The host side of the products on tensor cores: c = a * transposed(b), from halves into floats.
#pragma once

#include <cuda_fp16.h>

#include "../harness.h"

// From -1 to 1, and exact as halves.
inline std::vector<float> random_halves(size_t count, uint64_t seed) {
  std::vector<float> values = random_floats(count, seed);
  for (float& value : values) value = __half2float(__float2half((2 * value) - 1));
  return values;
}

inline std::vector<half> to_halves(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

using HalfProduct = void (*)(int n, const half* a, const half* b, float* c);

// The size is rounded up to a multiple of `unit`.
inline int run_half_matmul(const Benchmark& benchmark, int unit, HalfProduct launch) {
  const int n = static_cast<int>(blocks_for(benchmark.size(328, 1024), unit)) * unit;
  const size_t elements = size_t{1} * n * n;
  const std::vector<float> a = random_halves(elements, 1);
  const std::vector<float> b = random_halves(elements, 2);
  std::vector<float> c(elements);
  const DeviceArray device_a(to_halves(a));
  const DeviceArray device_b(to_halves(b));
  const DeviceArray device_c(c);
  const auto on_host = [&] {
#pragma omp parallel for
    for (int row = 0; row < n; ++row) {
      for (int column = 0; column < n; ++column) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int k = 0; k < n; ++k) sum += a[(row * n) + k] * b[(column * n) + k];
        c[(row * n) + column] = sum;
      }
    }
  };
  benchmark.run([&] { launch(n, device_a.data(), device_b.data(), device_c.data()); }, on_host);
  return benchmark.compare(device_c.to_host(), c, 1e-5);
}
