// kind: unfinished-copy
// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// An operand in shared memory has only one buffer, and is refilled before the wait for the warpgroup product
// that reads it.
// After: https://github.com/triton-lang/triton/pull/3106
#include <cuda_fp16.h>
#include "../../../common/check.h"

// Describes an unswizzled tile of 8 x 8 core matrices, two to a row.
__device__ u64 describe(half* p) { return __cvta_generic_to_shared(p) >> 4 | 8ull << 16 | 16ull << 32; }

__global__ void product(float* out) {
  __shared__ alignas(128) half a[64 * 16], b[8 * 16];
  float d[4] = {};
  for (int i = threadIdx.x; i < 64 * 16; i += 128) a[i] = 1.f;
  for (int k = 1; k <= 2; k++) {
    b[threadIdx.x] = float(k);  // FAULT
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    asm volatile("wgmma.fence.sync.aligned;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
        " {%0,%1,%2,%3}, %4, %5, 1,1,1,0,0;"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "l"(describe(a)), "l"(describe(b)));  // AND
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#ifdef FIXED
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#else
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
#endif
    __syncthreads();
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
  for (int i = 0; i < 4; i++) out[threadIdx.x * 4 + i] = d[i];
}

int main() {
  float* out = device_zeros<float>(512);
  product<<<1, 128>>>(out);
  for (float x : to_host(out, 512)) EQ(bits(x), bits(48.f));
  return ok();
}
