// The host side of the matrix products, which differ only in their kernels and their host loops.
#pragma once

#include "../harness.h"

using Product = void (*)(int n, const float* a, const float* b, float* c);

inline int run_matmul(const Benchmark& benchmark, Product launch, Product on_host) {
  const int n = benchmark.size(100, 512);
  const size_t elements = size_t{1} * n * n;
  const std::vector<float> a = random_floats(elements, 1);
  const std::vector<float> b = random_floats(elements, 2);
  std::vector<float> c(elements);
  const DeviceArray device_a(a);
  const DeviceArray device_b(b);
  const DeviceArray device_c(c);
  benchmark.run([&] { launch(n, device_a.data(), device_b.data(), device_c.data()); },
                [&] { on_host(n, a.data(), b.data(), c.data()); });
  return benchmark.compare(device_c.to_host(), c, 1e-5);
}
