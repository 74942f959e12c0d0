// What the headers say that calls keep, report and refuse.
#include <cuda.h>

#include "../graph/graph_kernels.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): CUDA's name
extern "C" __device__ void* __cuda_syscall_aligned_malloc(size_t, size_t);

__constant__ double table[100];

__global__ void look_up(double* out) { *out = table[threadIdx.x]; }

__global__ void use_heap(int* is_aligned) {
  void* memory = __cuda_syscall_aligned_malloc(100, 256);
  *is_aligned = memory && reinterpret_cast<size_t>(memory) % 256 == 0;
  free(memory);
}

// cudaFuncAttributes: "The size in bytes of user-allocated constant memory required by this function".
static void constant_size() {
  cudaFuncAttributes attributes = {};
  CK(cudaFuncGetAttributes(&attributes, look_up));
  EQ(attributes.constSizeBytes, sizeof table);
}

// cudaDeviceSetLimit: the heap's size "must not be performed after launching any kernel that uses the
// malloc()".
static void limits() {
  CK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  int* is_aligned = device_zeros<int>(1);
  use_heap<<<1, 1>>>(is_aligned);
  EQ(to_host(is_aligned, 1)[0], 1);
  FAILS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20), cudaErrorInvalidValue);
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CK(cudaDeviceReset());
  size_t stack = 0;
  CK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  EQ(stack, 1024);
}

// cudaGraphExecMemcpyNodeSetParams: "Both the instantiation-time memory operands and the memory operands in
// pNodeParams must be 1-dimensional. Zero-length operations are not supported."
static void changing_a_copy() {
  int* memory = device_zeros<int>(64);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  CK(cudaGraphCreate(&graph, 0));
  CK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, memory, memory + 32, 16, cudaMemcpyDefault));
  cudaGraphExec_t instance = instance_of(graph);
  CK(cudaGraphExecMemcpyNodeSetParams1D(instance, node, memory, memory + 32, 32, cudaMemcpyDefault));
  FAILS(cudaGraphExecMemcpyNodeSetParams1D(instance, node, memory, memory + 32, 0, cudaMemcpyDefault),
        cudaErrorInvalidValue);
  cudaMemcpy3DParms rows = {};
  rows.dstPtr = {memory, 32, 32, 2};
  rows.srcPtr = {memory + 32, 32, 32, 2};
  rows.extent = {16, 2, 1};
  rows.kind = cudaMemcpyDefault;
  FAILS(cudaGraphExecMemcpyNodeSetParams(instance, node, &rows), cudaErrorInvalidValue);
}

// cuCtxDestroy "destroys and cleans up all resources associated with the context", and no other's.
static void contexts() {
  int* in_primary = to_device(std::vector{5});
  CUcontext context = nullptr;
  CUdeviceptr in_other = 0;
  CK(cuCtxCreate(&context, nullptr, 0, 0));
  CK(cuMemAlloc(&in_other, 4));
  CUcontext owner = nullptr;
  CK(cuPointerGetAttribute(static_cast<void*>(&owner), CU_POINTER_ATTRIBUTE_CONTEXT, in_other));
  EQ(owner == context, true);
  CK(cuCtxDestroy(context));
  EQ(cuMemFree(in_other), CUDA_ERROR_INVALID_VALUE);
  EQ(to_host(in_primary, 1)[0], 5);
}

// cuModuleUnload: a module from cuLibraryGetModule gives CUDA_ERROR_NOT_PERMITTED.
static void a_librarys_module() {
  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  CK(cuLibraryLoadData(&library,
                       ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }", nullptr,
                       nullptr, 0, nullptr, nullptr, 0));
  CK(cuLibraryGetModule(&module, library));
  EQ(cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);
  CK(cuLibraryUnload(library));
}

int main() {
  // The list ends before the first entry that names no device.
  setenv("CUDA_VISIBLE_DEVICES", "2,0,7,1", 1);
  int devices = 0;
  CK(cudaGetDeviceCount(&devices));
  EQ(devices, 2);
  constant_size();
  limits();
  changing_a_copy();
  contexts();
  a_librarys_module();
  return ok();
}
