// The Mandelbrot set: neighbouring threads leave the loop at different times.
#include "../harness.h"

constexpr int kMostSteps = 256;

// Explicit fused operations leave the two compilers no choice, so the results are equal to the bit.
__host__ __device__ inline int steps_to_escape(int column, int row, float pixel) {
  const float cx = fmaf(static_cast<float>(column), pixel, -2.0F);
  const float cy = fmaf(static_cast<float>(row), pixel, -1.5F);
  float x = 0;
  float y = 0;
  int steps = 0;
  for (; steps < kMostSteps && fmaf(x, x, y * y) <= 4; ++steps) {
    const float next_x = fmaf(x, x, fmaf(-y, y, cx));
    y = fmaf(2 * x, y, cy);
    x = next_x;
  }
  return steps;
}

__global__ void mandelbrot(int n, float pixel, int* image) {
  const int column = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const int row = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  if (column < n && row < n) image[(row * n) + column] = steps_to_escape(column, row, pixel);
}

static void mandelbrot_on_host(int n, float pixel, int* image) {
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column)
      image[(row * n) + column] = steps_to_escape(column, row, pixel);
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("mandelbrot", argc, argv);
  const int n = benchmark.size(203, 1536);
  const float pixel = 3.0F / static_cast<float>(n);
  std::vector<int> image(size_t{1} * n * n);
  const DeviceArray device_image(image);
  benchmark.run(
      [&] {
        mandelbrot<<<dim3(blocks_for(n, 16), blocks_for(n, 16)), dim3(16, 16)>>>(n, pixel,
                                                                                 device_image.data());
      },
      [&] { mandelbrot_on_host(n, pixel, image.data()); });
  return benchmark.compare(device_image.to_host(), image);
}
