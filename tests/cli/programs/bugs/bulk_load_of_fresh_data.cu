// kind: missing-fence
// nvcc: -arch=sm_90
// A block acquires a flag for data that another wrote with plain stores, and fetches it with a bulk copy.
// No proxy fence orders the stores before that copy.
// After: https://github.com/deepseek-ai/DeepEP/pull/642
#include <cuda/atomic>
#include <cuda/ptx>
#include "../../../common/check.h"
using namespace cuda::ptx;

__global__ void relay(int* message, int* flag, int* out) {
  __shared__ alignas(16) int tile[16];
  __shared__ uint64_t full;
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    for (int i = 0; i < 16; i++) message[i] = i + 1;  // AND
    ready.store(1, cuda::memory_order_release);
    return;
  }
  mbarrier_init(&full, 1);
  asm volatile("fence.proxy.async;" ::: "memory");
  while (!ready.load(cuda::memory_order_acquire)) {
  }
#ifdef FIXED
  asm volatile("fence.proxy.async;" ::: "memory");
#endif
  mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, &full, 64);
  cp_async_bulk(space_cluster, space_global, tile, message, 64, &full);  // FAULT
  while (!mbarrier_try_wait_parity(&full, 0)) {
  }
  *out = tile[15];
}

int main() {
  int *message = device_zeros<int>(16), *flag = device_zeros<int>(1), *out = device_zeros<int>(1);
  void* arguments[] = {&message, &flag, &out};
  CK(cudaLaunchCooperativeKernel((void*)relay, 2, 1, arguments));
  EQ(to_host(out, 1)[0], 16);
  return ok();
}
