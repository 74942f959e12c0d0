// What may and must wait for what: kernels in different streams, the host and a running kernel, the
// default stream and the others, the blocks of a cooperative grid, and static destructors.
#include <cooperative_groups.h>

#include "../../common/check.h"

__global__ void wait_for(const volatile int* flag, int value) {
  while (*flag != value) {
  }
}
__global__ void set(volatile int* flag, int value) { *flag = value; }

__global__ void rotate(int* values) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round < 3; round++) {
    const int next = values[(grid.thread_rank() + 100) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

static void streams(int* flag) {
  cudaStream_t blocking = nullptr;
  cudaStream_t independent = nullptr;
  CK(cudaStreamCreate(&blocking));
  CK(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
  set<<<1, 1>>>(flag, 0);  // a real card loads a kernel only while it is idle
  CK(cudaDeviceSynchronize());

  wait_for<<<4, 64, 0, blocking>>>(flag, 1);
  set<<<1, 1, 0, independent>>>(flag, 1);
  CK(cudaStreamSynchronize(blocking));

  wait_for<<<1, 1, 0, blocking>>>(flag, 2);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  set<<<1, 1>>>(flag, 2);
  CK(cudaStreamSynchronize(blocking));
#else
  set<<<1, 1>>>(flag, 3);
  CK(cudaStreamSynchronize(independent));
  EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  EQ(*flag, 1);
  *flag = 2;
  CK(cudaStreamSynchronize(nullptr));
  EQ(*flag, 3);
#endif

  // An asynchronous copy has read pageable memory when it returns, and a destroyed stream's work goes on.
  int* on_device = device_zeros<int>(1);
  int value = 11;
  wait_for<<<1, 1, 0, independent>>>(flag, 4);
  CK(cudaMemcpyAsync(on_device, &value, sizeof value, cudaMemcpyHostToDevice, independent));
  value = 12;
  CK(cudaStreamDestroy(independent));
  *flag = 4;
  EQ(to_host(on_device, 1)[0], 11);
}

static void cooperative_grid() {
  constexpr int kBlocks = 150;
  constexpr int kThreads = 64;
  std::vector<int> values(kBlocks * kThreads);
  for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<int>(i);
  int* on_device = to_device(values);
  void* args[] = {static_cast<void*>(&on_device)};
  CK(cudaLaunchCooperativeKernel(rotate, dim3(kBlocks), dim3(kThreads), args));
  values = to_host(on_device, values.size());
  for (size_t i = 0; i < values.size(); i++) EQ_AT(i, values[i], (i + 300) % values.size());
  EQ(cudaLaunchCooperativeKernel(rotate, dim3(1 << 20), dim3(kThreads), args),
     cudaErrorCooperativeLaunchTooLarge);
  (void)cudaGetLastError();
}

struct UsesTheDeviceBeforeAndAfterMain {
  int* flag = nullptr;
  UsesTheDeviceBeforeAndAfterMain() noexcept { CK(cudaMallocHost(&flag, sizeof(int))); }
  ~UsesTheDeviceBeforeAndAfterMain() {
    const cudaError_t error = cudaFreeHost(flag);
    EQ(error == cudaSuccess || error == cudaErrorCudartUnloading, true);
  }
};
static const UsesTheDeviceBeforeAndAfterMain kGlobal;

int main() {
  streams(kGlobal.flag);
  cooperative_grid();
  return ok();
}
