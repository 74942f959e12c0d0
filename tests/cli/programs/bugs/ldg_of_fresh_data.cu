// kind: stale-read
// A block reads, through the non-coherent cache, a message that another block of the same kernel wrote.
// The flag's release and acquire do not apply to such a load.
// After: https://github.com/deepseek-ai/DeepEP/issues/136
#include <cuda/atomic>
#include "../../../common/check.h"

__global__ void pass(int* queue, int* tail, int* out) {
  cuda::atomic_ref<int, cuda::thread_scope_device> filled(*tail);
  for (int i = 0; i < 4; i++) {
    if (blockIdx.x == 0) {
      queue[i] = i + 10;  // AND
      filled.store(i + 1, cuda::memory_order_release);
    } else {
      while (filled.load(cuda::memory_order_acquire) <= i) {
      }
#ifdef FIXED
      out[i] = queue[i];
#else
      out[i] = __ldg(&queue[i]);  // FAULT
#endif
    }
  }
}

int main() {
  int *queue = device_zeros<int>(4), *tail = device_zeros<int>(1), *out = device_zeros<int>(4);
  void* arguments[] = {&queue, &tail, &out};
  CK(cudaLaunchCooperativeKernel((void*)pass, 2, 1, arguments));
  auto got = to_host(out, 4);
  for (int i = 0; i < 4; i++) EQ_AT(i, got[i], i + 10);
  return ok();
}
