// Who may touch which memory, with two devices. Programming Guide, "Peer-to-Peer Memory Access", "Device
// Accessibility for Multi-GPU Support", "Graph Memory Nodes" and "Controlling Access Rights".
#include <cuda.h>

#include "../../common/check.h"

__global__ void store(int* p) { *p = 7; }
__global__ void load(const volatile int* p) { static_cast<void>(*p); }
__global__ void count(int* p) { atomicAdd(p, 1); }

// On device 0, which is reset after a fault.
template <class Pointer>
static cudaError_t outcome(void (*kernel)(Pointer), void* address) {
  CK(cudaSetDevice(0));
  kernel<<<1, 1>>>(static_cast<int*>(address));
  const cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess) CK(cudaDeviceReset());
  static_cast<void>(cudaGetLastError());
  return error;
}

static void peers() {
  CK(cudaSetDevice(1));
  int* remote = device_zeros<int>(1);
  int* managed = nullptr;
  CK(cudaMallocManaged(&managed, sizeof(int)));
  CK(cudaDeviceEnablePeerAccess(0, 0));  // the other direction
  CK(outcome(store, managed));
  EQ(outcome(load, remote), cudaErrorIllegalAddress);
  EQ(outcome(count, remote), cudaErrorIllegalAddress);
  CK(cudaDeviceEnablePeerAccess(1, 0));
  CK(outcome(store, remote));
  CK(cudaDeviceDisablePeerAccess(1));
  EQ(to_host(remote, 1)[0], 7);  // a copy needs no access
  EQ(outcome(store, remote), cudaErrorIllegalAddress);
  CK(cudaDeviceEnablePeerAccess(1, 0));
  CK(cudaDeviceReset());
  EQ(outcome(store, remote), cudaErrorIllegalAddress);
}

static void pools_ignore_peer_access() {
  CK(cudaSetDevice(1));
  void* remote = nullptr;
  CK(cudaMallocAsync(&remote, sizeof(int), nullptr));
  CK(cudaDeviceSynchronize());
  CK(cudaSetDevice(0));
  CK(cudaDeviceEnablePeerAccess(1, 0));
  EQ(outcome(store, remote), cudaErrorIllegalAddress);
  cudaMemPool_t pool = nullptr;
  CK(cudaDeviceGetDefaultMemPool(&pool, 1));
  const cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  CK(cudaMemPoolSetAccess(pool, &access, 1));
  CK(outcome(store, remote));
}

static void graph_memory(size_t descriptions, cudaError_t expected) {
  CK(cudaSetDevice(1));
  const cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  cudaMemAllocNodeParams request = {};
  request.poolProps.allocType = cudaMemAllocationTypePinned;
  request.poolProps.location = {cudaMemLocationTypeDevice, 1};
  request.accessDescs = &access;
  request.accessDescCount = descriptions;
  request.bytesize = sizeof(int);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t instance = nullptr;
  CK(cudaGraphCreate(&graph, 0));
  CK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &request));
  CK(cudaGraphInstantiate(&instance, graph));
  CK(cudaGraphLaunch(instance, nullptr));
  CK(cudaDeviceSynchronize());
  EQ(outcome(store, request.dptr), expected);
}

static void mappings() {
  constexpr size_t kSize = 2 << 20;
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 1};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  CK(cuMemCreate(&handle, kSize, &properties, 0));
  CK(cuMemAddressReserve(&address, 2 * kSize, 0, 0, 0));
  CK(cuMemMap(address, kSize, 0, handle, 0));
  const auto grant = [&](int device, CUmemAccess_flags flags) {
    const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, flags};
    CK(cuMemSetAccess(address, kSize, &access, 1));
  };
  char* bytes = nullptr;
  std::memcpy(static_cast<void*>(&bytes), &address, sizeof bytes);
  grant(1, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  EQ(outcome(load, bytes), cudaErrorIllegalAddress);
  grant(0, CU_MEM_ACCESS_FLAGS_PROT_READ);
  CK(outcome(load, bytes));
  EQ(outcome(count, bytes), cudaErrorIllegalAddress);
  grant(0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  CK(outcome(store, bytes));
  EQ(outcome(load, bytes + kSize), cudaErrorIllegalAddress);
  CK(cuMemUnmap(address, kSize));
  EQ(outcome(load, bytes), cudaErrorIllegalAddress);
}

int main() {
  peers();
  pools_ignore_peer_access();
  graph_memory(0, cudaErrorIllegalAddress);
  graph_memory(1, cudaSuccess);
  mappings();
  return ok();
}
