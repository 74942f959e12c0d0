// kind: unfinished-copy
// nvcc: -arch=sm_90
// A block raises a flag once its bulk store has read shared memory, which is before the data is in global
// memory.
#include <cuda/atomic>
#include "../../../common/check.h"

__global__ void pass(int* message, int* flag, int* out) {
  __shared__ alignas(128) int tile[64];
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    for (int i = 0; i < 64; i++) tile[i] = i + 1;
    asm volatile("fence.proxy.async;" ::: "memory");
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(message),
                 "r"((u32)__cvta_generic_to_shared(tile))
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;");
#ifdef FIXED
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
#else
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
    ready.store(1, cuda::memory_order_release);
  } else {
    while (!ready.load(cuda::memory_order_acquire)) {
    }
    *out = message[63];  // FAULT
  }
}

int main() {
  int* out = device_zeros<int>(1);
  pass<<<2, 1>>>(device_zeros<int>(64), device_zeros<int>(1), out);
  EQ(to_host(out, 1)[0], 64);
  return ok();
}
