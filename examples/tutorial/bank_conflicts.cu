// A transpose through a tile in shared memory, whose columns lie in one bank unless it is padded or swizzled.
#include "lesson.h"

constexpr unsigned kN = 1024, kTile = 32;

enum class Layout : uint8_t { Plain, Padded, Swizzled };

template <Layout kLayout>
__device__ void transpose(const float* in, float* out) {
  __shared__ float tile[kTile][kLayout == Layout::Padded ? kTile + 1 : kTile];
  const unsigned tx = threadIdx.x;
  const unsigned ty = threadIdx.y;
  const bool swizzles = kLayout == Layout::Swizzled;
  tile[ty][swizzles ? tx ^ ty : tx] = in[(((blockIdx.y * kTile) + ty) * kN) + (blockIdx.x * kTile) + tx];
  __syncthreads();
  out[(((blockIdx.x * kTile) + ty) * kN) + (blockIdx.y * kTile) + tx] = tile[tx][swizzles ? ty ^ tx : ty];
}

__global__ void plain(const float* in, float* out) { transpose<Layout::Plain>(in, out); }
__global__ void padded(const float* in, float* out) { transpose<Layout::Padded>(in, out); }
__global__ void swizzled(const float* in, float* out) { transpose<Layout::Swizzled>(in, out); }

int main() {
  const std::vector<float> matrix = random_floats(size_t{kN} * kN, 1);
  const DeviceArray in(matrix);
  const dim3 grid(kN / kTile, kN / kTile);
  const dim3 block(kTile, kTile);
  Lesson lesson("bank_conflicts", transposed(matrix, kN));
  lesson.verify("plain", [&](float* out) { plain<<<grid, block>>>(in.data(), out); });
  lesson.verify("padded", [&](float* out) { padded<<<grid, block>>>(in.data(), out); });
  lesson.verify("swizzled", [&](float* out) { swizzled<<<grid, block>>>(in.data(), out); });
  return lesson.finish();
}
