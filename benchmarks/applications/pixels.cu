// Blends each pixel with its left neighbour. Pixels are three bytes apart, and their coordinates come from a
// division, so that no pattern of addresses is known before the kernel runs.
#include "../harness.h"

__host__ __device__ inline void blend(int x, int y, int width, const uint8_t* image, uint8_t* blended) {
  const int own = (y * width) + x;
  const int left = x == 0 ? own : own - 1;
  for (int colour = 0; colour < 3; ++colour)
    blended[(3 * own) + colour] = ((3 * image[(3 * own) + colour]) + image[(3 * left) + colour]) / 4;
}

__global__ void pixels(int width, const uint8_t* image, uint8_t* blended) {
  const auto i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < width * width) blend(i % width, i / width, width, image, blended);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("pixels", argc, argv);
  const int width = benchmark.size(101, 4000);
  const std::vector<uint32_t> words = random_words(size_t{3} * width * width, 1);
  const std::vector<uint8_t> image(words.begin(), words.end());
  std::vector<uint8_t> blended(image.size());
  const DeviceArray device_image(image);
  const DeviceArray device_blended(blended);
  benchmark.run(
      [&] {
        pixels<<<blocks_for(width * width, 256), 256>>>(width, device_image.data(), device_blended.data());
      },
      [&] {
#pragma omp parallel for
        for (int y = 0; y < width; ++y) {
          for (int x = 0; x < width; ++x) blend(x, y, width, image.data(), blended.data());
        }
      });
  return benchmark.compare(device_blended.to_host(), blended);
}
