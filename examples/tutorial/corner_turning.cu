// A tiled matrix product whose second factor is stored column by column.
#include "lesson.h"

constexpr unsigned kN = 384, kTile = 32;

template <bool kTurnsCorner>
__device__ void multiply(const float* a, const float* b, float* c) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile + 1];  // padded, since the turn writes down its columns
  const unsigned tx = threadIdx.x;
  const unsigned ty = threadIdx.y;
  const unsigned row = (blockIdx.y * kTile) + ty;
  const unsigned left = blockIdx.x * kTile;
  float sum = 0;
  for (unsigned base = 0; base < kN; base += kTile) {
    a_tile[ty][tx] = a[(row * kN) + base + tx];
    if constexpr (kTurnsCorner) {
      b_tile[tx][ty] = b[((left + ty) * kN) + base + tx];  // tx runs down a column
    } else {
      b_tile[ty][tx] = b[((left + tx) * kN) + base + ty];  // tx picks the column
    }
    __syncthreads();
    for (unsigned k = 0; k < kTile; ++k) sum += a_tile[ty][k] * b_tile[k][tx];
    __syncthreads();
  }
  c[(row * kN) + left + tx] = sum;
}

__global__ void across_columns(const float* a, const float* b, float* c) { multiply<false>(a, b, c); }
__global__ void corner_turned(const float* a, const float* b, float* c) { multiply<true>(a, b, c); }

int main() {
  const std::vector<float> a = random_floats(size_t{kN} * kN, 1);
  const std::vector<float> b = random_floats(a.size(), 2);
  const DeviceArray device_a(a);
  const DeviceArray device_b(transposed(b, kN));
  const dim3 grid(kN / kTile, kN / kTile);
  const dim3 block(kTile, kTile);
  Lesson lesson("corner_turning", product(a, b, kN));
  lesson.verify("across_columns",
                [&](float* c) { across_columns<<<grid, block>>>(device_a.data(), device_b.data(), c); });
  lesson.verify("corner_turned",
                [&](float* c) { corner_turned<<<grid, block>>>(device_a.data(), device_b.data(), c); });
  return lesson.finish();
}
