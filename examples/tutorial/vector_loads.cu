// Each thread scales four neighbouring floats: one by one, and with 128-bit accesses.
#include "lesson.h"

constexpr unsigned kCount = 1 << 20;

__global__ void scalars(const float* in, float* out) {
  const unsigned first = 4 * ((blockIdx.x * blockDim.x) + threadIdx.x);
  for (unsigned i = 0; i < 4; ++i) out[first + i] = 3 * in[first + i];
}

// The addresses must be multiples of 16, as those from cudaMalloc are.
__global__ void vectors(const float4* in, float4* out) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  const float4 four = in[i];
  out[i] = {3 * four.x, 3 * four.y, 3 * four.z, 3 * four.w};
}

int main() {
  std::vector<float> values = random_floats(kCount, 1);
  const DeviceArray in(values);
  for (float& value : values) value *= 3;
  constexpr unsigned kBlocks = kCount / 4 / 256;
  Lesson lesson("vector_loads", values);
  lesson.verify("scalars", [&](float* out) { scalars<<<kBlocks, 256>>>(in.data(), out); });
  lesson.verify("vectors", [&](float* out) {
    vectors<<<kBlocks, 256>>>(reinterpret_cast<const float4*>(in.data()), reinterpret_cast<float4*>(out));
  });
  return lesson.finish();
}
