// A tiled matrix product that waits for each tile, and one that loads the next tile while it uses this one.
#include "lesson.h"

constexpr unsigned kN = 256, kTile = 16;

struct Tiles {
  float a[kTile][kTile], b[kTile][kTile];

  __device__ void put(float2 own) {
    a[threadIdx.y][threadIdx.x] = own.x;
    b[threadIdx.y][threadIdx.x] = own.y;
  }
  __device__ float add_to(float sum) const {
    for (unsigned k = 0; k < kTile; ++k) sum += a[threadIdx.y][k] * b[k][threadIdx.x];
    return sum;
  }
};

__device__ unsigned row() { return (blockIdx.y * kTile) + threadIdx.y; }
__device__ unsigned column() { return (blockIdx.x * kTile) + threadIdx.x; }

__device__ float2 fetch(const float* a, const float* b, unsigned step) {
  return {a[(row() * kN) + (step * kTile) + threadIdx.x],
          b[(((step * kTile) + threadIdx.y) * kN) + column()]};
}

__global__ void one_buffer(const float* a, const float* b, float* c) {
  __shared__ Tiles tiles;
  float sum = 0;
  for (unsigned step = 0; step < kN / kTile; ++step) {
    tiles.put(fetch(a, b, step));
    __syncthreads();
    sum = tiles.add_to(sum);
    __syncthreads();  // nobody may overwrite what others still read
  }
  c[(row() * kN) + column()] = sum;
}

__global__ void two_buffers(const float* a, const float* b, float* c) {
  __shared__ Tiles tiles[2];
  float sum = 0;
  float2 next = fetch(a, b, 0);
  for (unsigned step = 0; step < kN / kTile; ++step) {
    tiles[step % 2].put(next);
    __syncthreads();
    if (step + 1 < kN / kTile) next = fetch(a, b, step + 1);
    sum = tiles[step % 2].add_to(sum);
  }
  c[(row() * kN) + column()] = sum;
}

int main() {
  const std::vector<float> a = random_floats(size_t{kN} * kN, 1);
  const std::vector<float> b = random_floats(a.size(), 2);
  const DeviceArray device_a(a);
  const DeviceArray device_b(b);
  const dim3 grid(kN / kTile, kN / kTile);
  const dim3 block(kTile, kTile);
  Lesson lesson("double_buffering", product(a, b, kN));
  lesson.verify("one_buffer",
                [&](float* c) { one_buffer<<<grid, block>>>(device_a.data(), device_b.data(), c); });
  lesson.verify("two_buffers",
                [&](float* c) { two_buffers<<<grid, block>>>(device_a.data(), device_b.data(), c); });
  return lesson.finish();
}
