// Convolves an image with a 7 by 7 filter in constant memory, from a tile with a halo in shared memory.
#include "../harness.h"

constexpr int kRadius = 3;
constexpr int kTaps = (2 * kRadius) + 1;
constexpr int kTile = 16;

__constant__ float filter[kTaps][kTaps];

// The image is zero beyond its edges.
__device__ float pixel_at(const float* image, int n, int x, int y) {
  return x >= 0 && x < n && y >= 0 && y < n ? image[(y * n) + x] : 0;
}

__global__ void convolve(int n, const float* image, float* result) {
  constexpr int kSide = kTile + (2 * kRadius);
  __shared__ float tile[kSide][kSide];
  const auto left = static_cast<int>(blockIdx.x * kTile);
  const auto top = static_cast<int>(blockIdx.y * kTile);
  for (auto y = static_cast<int>(threadIdx.y); y < kSide; y += kTile) {
    for (auto x = static_cast<int>(threadIdx.x); x < kSide; x += kTile)
      tile[y][x] = pixel_at(image, n, left + x - kRadius, top + y - kRadius);
  }
  __syncthreads();
  float sum = 0;
  for (int y = 0; y < kTaps; ++y) {
    for (int x = 0; x < kTaps; ++x) sum += filter[y][x] * tile[threadIdx.y + y][threadIdx.x + x];
  }
  if (left + threadIdx.x < n && top + threadIdx.y < n)
    result[((top + threadIdx.y) * n) + left + threadIdx.x] = sum;
}

// Tap by tap over a whole row, so that it vectorises.
static void convolve_on_host(int n, const float* image, const float* taps, float* result) {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    float* row = result + (y * n);
    std::fill_n(row, n, 0);
    for (int dy = std::max(-kRadius, -y); dy <= std::min(kRadius, n - 1 - y); ++dy) {
      for (int dx = -kRadius; dx <= kRadius; ++dx) {
        const float tap = taps[((dy + kRadius) * kTaps) + dx + kRadius];
        const int end = std::min(n, n - dx);
        for (int x = std::max(0, -dx); x < end; ++x) row[x] += tap * image[((y + dy) * n) + x + dx];
      }
    }
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("convolution", argc, argv);
  const int n = benchmark.size(203, 1536);
  const std::vector<float> image = random_floats(n * n, 1);
  const std::vector<float> taps = random_floats(kTaps * kTaps, 2);
  std::vector<float> result(image.size());
  check(cudaMemcpyToSymbol(filter, taps.data(), sizeof filter));
  const DeviceArray device_image(image);
  const DeviceArray device_result(result);
  const dim3 grid(blocks_for(n, kTile), blocks_for(n, kTile));
  benchmark.run([&] { convolve<<<grid, dim3(kTile, kTile)>>>(n, device_image.data(), device_result.data()); },
                [&] { convolve_on_host(n, image.data(), taps.data(), result.data()); });
  return benchmark.compare(device_result.to_host(), result, 1e-5);
}
