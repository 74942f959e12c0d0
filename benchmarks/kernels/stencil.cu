// One step of heat diffusion on a square grid: each inner cell becomes the mean of itself and its four
// neighbours.
#include "../harness.h"

__host__ __device__ inline float mean_around(const float* cells, int n, int i) {
  return 0.2F * (cells[i] + cells[i - 1] + cells[i + 1] + cells[i - n] + cells[i + n]);
}

__global__ void stencil(int n, const float* in, float* out) {
  const int x = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const int y = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1) out[(y * n) + x] = mean_around(in, n, (y * n) + x);
}

static void stencil_on_host(int n, const float* in, float* out) {
#pragma omp parallel for
  for (int y = 1; y < n - 1; ++y) {
#pragma omp simd
    for (int x = 1; x < n - 1; ++x) out[(y * n) + x] = mean_around(in, n, (y * n) + x);
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("stencil", argc, argv);
  const int n = benchmark.size(301, 4096);
  const std::vector<float> in = random_floats(size_t{1} * n * n, 1);
  std::vector<float> out(in.size());
  const DeviceArray device_in(in);
  const DeviceArray device_out(out);
  benchmark.run(
      [&] {
        stencil<<<dim3(blocks_for(n, 16), blocks_for(n, 16)), dim3(16, 16)>>>(n, device_in.data(),
                                                                              device_out.data());
      },
      [&] { stencil_on_host(n, in.data(), out.data()); });
  return benchmark.compare(device_out.to_host(), out);
}
