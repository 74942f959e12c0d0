// Two matrices are added twice: with a warp running down a column, and along a row.
#include "lesson.h"

constexpr unsigned kN = 1024;

__global__ void add_down_columns(const float* a, const float* b, float* c) {
  const unsigned row = (blockIdx.x * blockDim.x) + threadIdx.x;
  const unsigned i = (row * kN) + blockIdx.y;
  c[i] = a[i] + b[i];
}

__global__ void add_along_rows(const float* a, const float* b, float* c) {
  const unsigned column = (blockIdx.x * blockDim.x) + threadIdx.x;
  const unsigned i = (blockIdx.y * kN) + column;
  c[i] = a[i] + b[i];
}

int main() {
  const std::vector<float> a = random_floats(size_t{kN} * kN, 1);
  const std::vector<float> b = random_floats(a.size(), 2);
  std::vector<float> sum(a.size());
  for (size_t i = 0; i < a.size(); ++i) sum[i] = a[i] + b[i];

  const DeviceArray device_a(a);
  const DeviceArray device_b(b);
  const dim3 grid(kN / 256, kN);
  Lesson lesson("coalescing", sum);
  lesson.verify("add_down_columns",
                [&](float* c) { add_down_columns<<<grid, 256>>>(device_a.data(), device_b.data(), c); });
  lesson.verify("add_along_rows",
                [&](float* c) { add_along_rows<<<grid, 256>>>(device_a.data(), device_b.data(), c); });
  return lesson.finish();
}
