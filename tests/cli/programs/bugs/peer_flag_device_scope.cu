// kind: stream-race
// softwarp: --gpus 2
// One device publishes data to another with a system-wide release, but the reader acquires the flag with
// device scope, which does not include the writer.
// After: https://github.com/ROCm/aiter/pull/2890
#include <cuda/atomic>
#include "../../../common/check.h"

#ifdef FIXED
constexpr auto scope = cuda::thread_scope_system;
#else
constexpr auto scope = cuda::thread_scope_device;
#endif

__global__ void send(int* data, int* flag) {
  *data = 42;  // AND
  cuda::atomic_ref<int, cuda::thread_scope_system>(*flag).store(1, cuda::memory_order_release);
}
__global__ void receive(int* data, int* flag, int* out) {
  while (!cuda::atomic_ref<int, scope>(*flag).load(cuda::memory_order_acquire)) {
  }
  *out = *data;  // FAULT
}

int main() {
  CK(cudaSetDevice(1));
  int *data = device_zeros<int>(1), *flag = device_zeros<int>(1), *out = device_zeros<int>(1);
  CK(cudaSetDevice(0));
  CK(cudaDeviceEnablePeerAccess(1, 0));
  send<<<1, 1>>>(data, flag);
  CK(cudaSetDevice(1));
  receive<<<1, 1>>>(data, flag, out);
  EQ(to_host(out, 1)[0], 42);
  CK(cudaSetDevice(0));
  CK(cudaDeviceSynchronize());
  return ok();
}
