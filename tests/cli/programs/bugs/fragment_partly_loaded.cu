// kind: uninitialized
// nvcc: -arch=sm_80
// Only the lanes within the short inner dimension load their part of a fragment. The rest of it is left
// unset, and the product adds it, times zero, to every result.
// After: https://github.com/vllm-project/vllm/pull/31293
#include "../../../common/check.h"

__global__ void score(const u32* q, const u32* k, int pairs, float* out) {
  int lane = threadIdx.x;
  u32 a[2], b = 0;
#ifdef FIXED
  a[0] = a[1] = 0;
#endif
  if (lane % 4 < pairs) b = k[lane];
  for (int i = 0; i < 2; i++)
    if (lane % 4 < pairs) a[i] = q[32 * i + lane];
  float d[4] = {};
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(b));
  for (int i = 0; i < 4; i++) out[4 * lane + i] = d[i];  // FAULT
}

int main() {
  const u32 two_ones = 0x3c003c00;
  float* out = device_zeros<float>(128);
  score<<<1, 32>>>(to_device(std::vector<u32>(64, two_ones)), to_device(std::vector<u32>(32, two_ones)), 3,
                   out);
  for (float x : to_host(out, 128)) EQ(bits(x), bits(6.f));
  return ok();
}
