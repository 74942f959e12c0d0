// kind: missing-fence
// nvcc: -arch=sm_90
// Plain stores fill shared memory and a bulk copy sends it out, with a barrier but no proxy fence between
// them.
#include "../../../common/check.h"

__global__ void send(int* out) {
  __shared__ alignas(128) int tile[128];
  tile[threadIdx.x] = threadIdx.x * 3;
#ifdef FIXED
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  __syncthreads();
  if (threadIdx.x == 0) {
    u32 from = __cvta_generic_to_shared(tile);
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(out),
                 "r"(from)  // FAULT
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;");
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
  }
}

int main() {
  int* out = device_zeros<int>(128);
  send<<<1, 128>>>(out);
  auto got = to_host(out, 128);
  for (int i = 0; i < 128; i++) EQ_AT(i, got[i], i * 3);
  return ok();
}
