// z = a x + y: two loads and a store for one operation, so memory sets the pace.
#include "../harness.h"

__global__ void saxpy(int n, float a, const float* x, const float* y, float* z) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) z[i] = (a * x[i]) + y[i];
}

static void saxpy_on_host(int n, float a, const float* x, const float* y, float* z) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) z[i] = (a * x[i]) + y[i];
}

int main(int argc, char** argv) {
  const Benchmark benchmark("saxpy", argc, argv);
  const int n = benchmark.size(100'003, 1 << 24);
  const std::vector<float> x = random_floats(n, 1);
  const std::vector<float> y = random_floats(n, 2);
  std::vector<float> z(n);
  const DeviceArray device_x(x);
  const DeviceArray device_y(y);
  const DeviceArray device_z(z);
  benchmark.run(
      [&] { saxpy<<<blocks_for(n, 256), 256>>>(n, 2.5F, device_x.data(), device_y.data(), device_z.data()); },
      [&] { saxpy_on_host(n, 2.5F, x.data(), y.data(), z.data()); });
  return benchmark.compare(device_z.to_host(), z, 1e-6);
}
