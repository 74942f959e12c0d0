// Calls every function of the runtime and the driver that we support, with each argument in turn null or zero
// and the others as valid as their types allow. None may crash, or fail with an internal error.
#include <cuda.h>
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

namespace {

constexpr const char* kModule = ".version 8.0 .target sm_80 .global .u32 k_; .entry k() { ret; }";
constexpr size_t kMostArguments = 16, kBufferBytes = 4096;

// Not check.h's, which brings in C++ overloads of the functions.
void expect_success(int result, const char* call) {
  if (result == 0) return;
  std::printf("%s gives %d\n", call, result);
  std::exit(1);
}
#define CK(call) expect_success(call, #call)

struct Objects {
  char* buffers = nullptr;  // zeros for each argument to point at
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaMemPool_t pool = nullptr;
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  CUcontext context = nullptr;
  CUlinkState link = nullptr;
} objects;

void make_objects() {
  Objects& o = objects;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  CK(cudaSetDevice(0));
  CK(cudaDeviceReset());
  CK(cudaMallocManaged(reinterpret_cast<void**>(&o.buffers), kMostArguments * kBufferBytes,
                       cudaMemAttachGlobal));
  std::memset(o.buffers, 0, kMostArguments * kBufferBytes);
  CK(cudaStreamCreate(&o.stream));
  CK(cudaEventCreate(&o.event));
  CK(cudaEventRecord(o.event));
  CK(cudaLibraryLoadData(&o.library, kModule, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CK(cudaLibraryGetKernel(&o.kernel, o.library, "k"));
  CK(cudaGraphCreate(&o.graph, 0));
  const cudaKernelNodeParams call{o.kernel, 1, 1, 0, nullptr, nullptr};
  CK(cudaGraphAddKernelNode(&o.node, o.graph, nullptr, 0, &call));
  CK(cudaGraphInstantiate(&o.instance, o.graph, 0));
  CK(cudaDeviceGetDefaultMemPool(&o.pool, 0));
  CK(cudaMallocArray(&o.array, &format, 4, 4));
  CK(cudaMallocMipmappedArray(&o.mipmap, &format, {4, 4, 0}, 2));
  CK(cuCtxGetCurrent(&o.context));
  CK(cuLinkCreate(0, nullptr, nullptr, &o.link));
}

template <class T, class... Candidates>
constexpr bool kIsOneOf = (std::is_same_v<T, Candidates> || ...);

int do_nothing() { return 0; }

// A constant void pointer may be a kernel or plain memory, so the caller tries both.
template <class T>
void* pointer_for(size_t position, bool is_kernel) {
  if (std::is_same_v<T, cudaStream_t>) return objects.stream;
  if (std::is_same_v<T, cudaEvent_t>) return objects.event;
  if (std::is_same_v<T, cudaGraph_t>) return objects.graph;
  if (std::is_same_v<T, cudaGraphNode_t>) return objects.node;
  if (std::is_same_v<T, cudaGraphExec_t>) return objects.instance;
  if (std::is_same_v<T, cudaMemPool_t>) return objects.pool;
  if (std::is_same_v<T, CUcontext>) return objects.context;
  if (std::is_same_v<T, CUlinkState>) return objects.link;
  if (kIsOneOf<T, cudaArray_t, cudaArray_const_t, CUarray>) return objects.array;
  if (kIsOneOf<T, cudaMipmappedArray_t, cudaMipmappedArray_const_t, CUmipmappedArray>) return objects.mipmap;
  if (kIsOneOf<T, cudaLibrary_t, CUmodule>) return objects.library;
  if (kIsOneOf<T, cudaKernel_t, CUfunction> || (is_kernel && std::is_same_v<T, const void*>))
    return objects.kernel;
  if (std::is_function_v<std::remove_pointer_t<T>>) return reinterpret_cast<void*>(do_nothing);
  char* buffer = objects.buffers + (position * kBufferBytes);
  if (std::is_same_v<T, const char*>) buffer[0] = 'k';
  return buffer;
}

struct Choice {
  size_t null_at;
  int number;
  bool has_addresses;  // in integers as wide as a CUdeviceptr
  bool has_kernel;
};

template <class T>
T argument(size_t position, const Choice& choice) {
  if (position == choice.null_at) return T{};
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(pointer_for<T>(position, choice.has_kernel));
  } else if constexpr (std::is_scalar_v<T>) {
    if (std::is_same_v<T, CUdeviceptr> && choice.has_addresses)
      return static_cast<T>(reinterpret_cast<uintptr_t>(pointer_for<void*>(position, false)));
    return static_cast<T>(choice.number);
  } else {
    return T{};
  }
}

void try_choices(const char* name, size_t arguments, int (*call)(const Choice&)) {
  std::puts(name);
  std::fflush(stdout);
  const bool takes_kernel =
      std::strstr(name, "Func") || std::strstr(name, "Kernel") || std::strstr(name, "Occupancy");
  for (size_t null_at = 0; null_at <= arguments; ++null_at) {
    for (const auto& [number, has_addresses] : {std::pair(0, false), {1, true}}) {
      make_objects();
      if (call({null_at, number, has_addresses, takes_kernel}) == cudaErrorUnknown)
        expect_success(cudaErrorUnknown, name);
      cudaGraph_t captured = nullptr;
      cudaStreamEndCapture(objects.stream, &captured);
      cudaLibraryUnload(objects.library);
    }
  }
}

template <auto kFunction, class Result, class... Parameters>
void try_function(const char* name, Result (* /*signature*/)(Parameters...)) {
  static_assert(sizeof...(Parameters) <= kMostArguments);
  if constexpr (std::is_enum_v<Result>) {
    try_choices(name, sizeof...(Parameters), []([[maybe_unused]] const Choice& choice) {
      return [&]<size_t... kPositions>(std::index_sequence<kPositions...>) {
        return static_cast<int>(kFunction(argument<Parameters>(kPositions, choice)...));
      }(std::index_sequence_for<Parameters...>());
    });
  }
}

}  // namespace

int main() {
#define FUNCTION(name) try_function<name>(#name, name);
#include "13/supported.inc"
#include "libcuda/supported.inc"
  std::puts("ok");
}
