// Rules of the API manuals that programs seldom meet.
#include <cuda.h>
#include <unistd.h>

#include <thread>

#include "../../common/check.h"

#define DRIVER(call) EQ(call, CUDA_SUCCESS)

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void say() { printf(" "); }

void limits() {
  int major = 0;
  size_t depth = 0;
  CK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  FAILS(cudaDeviceGetLimit(&depth, cudaLimitDevRuntimeSyncDepth),
        major < 9 ? cudaSuccess : cudaErrorUnsupportedLimit);
  EQ(depth, major < 9 ? 2 : 0);
  CK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 2 << 20));
  say<<<1, 1>>>();
  CK(cudaDeviceSynchronize());
  FAILS(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4 << 20), cudaErrorInvalidValue);
}

void freeing_pool_memory_does_not_wait(cudaStream_t stream) {
  void* pooled = nullptr;
  int* flag = nullptr;
  CK(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  CK(cudaMallocAsync(&pooled, 64, stream));
  CK(cudaStreamSynchronize(stream));
  wait_for<<<1, 1, 0, stream>>>(flag);
  CK(cudaFree(pooled));
  *static_cast<volatile int*>(flag) = 1;
  CK(cudaStreamSynchronize(stream));
}

void transfers_can_be_made_to_wait() {
  constexpr size_t kBytes = 8 << 20;
  char* memory = device_zeros<char>(2 * kBytes);
  CK(cudaSetDeviceFlags(cudaDeviceSyncMemops));
  CK(cudaMemset(memory, 1, kBytes));
  CK(cudaStreamQuery(nullptr));
  CK(cudaMemcpy(memory + kBytes, memory, kBytes, cudaMemcpyDeviceToDevice));
  CK(cudaStreamQuery(nullptr));
  CK(cudaSetDeviceFlags(0));
}

void boxes_and_batches(cudaStream_t stream) {
  char* memory = device_zeros<char>(1024);
  char host[1024];
  FAILS(cudaMemcpy2D(host, 1UL << 31, memory, 8, 8, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
  cudaMemcpy3DParms box{};
  box.dstPtr = make_cudaPitchedPtr(host, 8, 8, 4);
  box.srcPtr = make_cudaPitchedPtr(memory, 8, 8, 4);
  box.extent = {6, 3, 2};
  box.kind = cudaMemcpyDeviceToHost;
  box.srcPos = {2, 1, 0};
  CK(cudaMemcpy3D(&box));
  for (const cudaPos outside : {cudaPos{3, 1, 0}, cudaPos{2, 2, 0}}) {
    box.srcPos = outside;
    FAILS(cudaMemcpy3D(&box), cudaErrorInvalidValue);
  }

  void* to[] = {memory, memory + 8};
  const void* from[] = {memory + 16, memory + 24};
  size_t sizes[] = {8, 8};
  cudaMemcpyAttributes attributes[2] = {};
  for (cudaMemcpyAttributes& each : attributes) each.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  for (const size_t second : {0, 1, 2}) {
    size_t firsts[] = {0, second};
    FAILS(cudaMemcpyBatchAsync(to, from, sizes, 2, attributes, firsts, 2, stream),
          second == 1 ? cudaSuccess : cudaErrorInvalidValue);
  }
}

void managed_memory(cudaStream_t stream) {
  void* memory = nullptr;
  CK(cudaMallocManaged(&memory, 8192));
  CK(cudaStreamAttachMemAsync(stream, memory, 8192));
  FAILS(cudaStreamAttachMemAsync(stream, memory, 4096), cudaErrorInvalidValue);
  FAILS(cudaMemAdvise(memory, 8192, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeHostNuma, 0}),
        cudaErrorInvalidValue);
  cudaLibrary_t library = nullptr;
  CK(cudaLibraryLoadData(&library,
                         ".version 8.0 .target sm_75 .address_size 64 .visible .global .u32 plain; .visible "
                         ".global .attribute(.managed) .u32 both;",
                         nullptr, nullptr, 0, nullptr, nullptr, 0));
  CK(cudaLibraryGetManaged(&memory, nullptr, library, "both"));
  FAILS(cudaLibraryGetManaged(&memory, nullptr, library, "plain"), cudaErrorSymbolNotFound);
}

void driver(CUstream stream) {
  int* memory = device_zeros<int>(1);
  std::thread([&] {
    EQ(cuStreamSynchronize(nullptr), CUDA_ERROR_INVALID_CONTEXT);
    DRIVER(cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(memory), 7, 1, stream));
    DRIVER(cuStreamSynchronize(stream));
  }).join();
  EQ(to_host(memory, 1)[0], 7);

  CUcontext context = nullptr;
  CUdeviceptr range = 0;
  const char* name = nullptr;
  DRIVER(cuCtxGetCurrent(&context));
  EQ(cuCtxEnablePeerAccess(context, 0), CUDA_ERROR_INVALID_CONTEXT);
  EQ(cuKernelGetName(&name, nullptr), CUDA_ERROR_INVALID_VALUE);
  DRIVER(cuMemAddressReserve(&range, getpagesize(), 0, 0, 0));
  DRIVER(cuMemAddressFree(range, getpagesize()));
}

int main() {
  cudaStream_t stream = nullptr;
  CK(cudaStreamCreate(&stream));
  limits();
  freeing_pool_memory_does_not_wait(stream);
  transfers_can_be_made_to_wait();
  boxes_and_batches(stream);
  managed_memory(stream);
  driver(stream);
  return ok();
}
