// kind: out-of-bounds
// Padding tokens have the expert -1, and only the upper bound is tested. Row -1 lies before the array, where
// the allocation made just before it is likely to be.
// After: https://github.com/vllm-project/vllm-xpu-kernels/pull/572
#include "../../../common/check.h"

__global__ void count(const int* expert, int experts, int width, int* table) {
  int e = expert[threadIdx.x];
  if (e >= experts) return;
#ifdef FIXED
  if (e < 0) return;
#endif
  atomicAdd(&table[e * width + int(threadIdx.x)], 1);  // FAULT
}

int main() {
  const int width = 1 << 18, experts = 2;
  int* expert = to_device(std::vector<int>{0, 1, -1, -1});
  int *neighbour = device_zeros<int>(experts * width), *table = device_zeros<int>(experts * width);
  count<<<1, 4>>>(expert, experts, width, table);
  auto got = to_host(table, experts * width);
  EQ(got[0] + got[width + 1], 2);
  for (int x : to_host(neighbour, experts * width)) EQ(x, 0);
  return ok();
}
