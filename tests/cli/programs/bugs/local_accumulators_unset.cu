// kind: uninitialized
// Running sums are kept in a local array that is never set to zero.
// After: https://github.com/vllm-project/vllm/pull/26599
#include "../../../common/check.h"

__global__ void by_group(const int* group, int n, float* out) {
#ifdef FIXED
  float sums[16] = {};
#else
  float sums[16];
#endif
  for (int i = 0; i < n; i++) out[threadIdx.x * n + i] = sums[group[i]] += 1.5f;  // FAULT
}

int main() {
  float* out = device_zeros<float>(256);
  by_group<<<1, 32>>>(to_device(std::vector<int>{0, 1, 2, 3, 3, 2, 1, 0}), 8, out);
  auto got = to_host(out, 256);
  for (int i = 0; i < 256; i++) EQ_AT(i, bits(got[i]), bits(i % 8 < 4 ? 1.5f : 3.f));
  return ok();
}
