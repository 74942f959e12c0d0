// kind: unfinished-copy
// nvcc: -arch=sm_90
// The consumer picks its barrier once, before the loop. For the second stage it polls the first stage's
// barrier, which has already completed.
// After: https://github.com/NVIDIA/TensorRT-LLM/pull/15338
#include <cuda/ptx>
#include "../../../common/check.h"
using namespace cuda::ptx;

__global__ void sum(const int* in, int* out) {
  __shared__ alignas(16) int stage[2][32];
  __shared__ uint64_t full[2];
  if (threadIdx.x < 2) mbarrier_init(&full[threadIdx.x], 1);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int s = 0; s < 2; s++) {
      mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, &full[s], 128);
      cp_async_bulk(space_cluster, space_global, stage[s], in + 32 * s, 128, &full[s]);  // AND
    }
    while (!mbarrier_try_wait_parity(&full[1], 0)) {
    }
  } else if (threadIdx.x >= 32) {
    uint64_t* gate = &full[0];
    int total = 0;
    for (int s = 0; s < 2; s++) {
#ifdef FIXED
      gate = &full[s];
#endif
      while (!mbarrier_try_wait_parity(gate, 0)) {
      }
      total += stage[s][threadIdx.x - 32];  // FAULT
    }
    out[threadIdx.x - 32] = total;
  }
}

int main() {
  int* out = device_zeros<int>(32);
  sum<<<1, 64>>>(to_device(std::vector<int>(64, 4)), out);
  for (int x : to_host(out, 32)) EQ(x, 8);
  return ok();
}
