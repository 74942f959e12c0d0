// Memory Management: allocating and freeing, pools, and Unified Addressing.
#include "cudart_shim/driver/api.h"
#include "support/text.h"

namespace softwarp::driver {
namespace {

template <class T>
void put(void* to, T value) {
  out(static_cast<T*>(to)) = value;
}

// That of pools and mappings has none.
CUcontext context_of(const memory::Allocation& allocation) {
  if (allocation.is_pooled || platform().memory().find_mapping(allocation.address)) return nullptr;
  return allocation.context != 0 ? handle_for<CUcontext>(allocation.context)
                                 : context_on(std::max(allocation.device, 0));
}

bool is_in_reach(CUdeviceptr address) {
  return platform().memory().may_read(address, platform().current_device().ordinal());
}

// Memory that CUDA does not know has zeros.
void get_attribute(void* to, CUpointer_attribute attribute, CUdeviceptr address,
                   const memory::Allocation& allocation) {
  const bool is_known = allocation.size != 0;
  const bool is_on_host =
      allocation.kind == memory::Kind::Pinned || allocation.kind == memory::Kind::Registered;
  const int ordinal = std::max(allocation.device, 0);
  const memory::Allocation reserved = platform().memory().find(address).value_or(allocation);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return put(to, is_known ? context_of(allocation) : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put<unsigned>(to, !is_known ? 0 : is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return put(to, is_in_reach(address) ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(to, allocation.kind == memory::Kind::Device ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return put<unsigned>(to, allocation.kind == memory::Kind::Managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return put(to, is_known ? ordinal : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return put(to, allocation.id);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return put(to, reserved.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return put(to, reserved.size);
    default:
      throw core::Error(Status::NotSupported,
                        text("pointer attribute {} is not supported", static_cast<int>(attribute)));
  }
}

memory::Allocation allocation_around(CUdeviceptr address) {
  return platform().memory().find_backed(address).value_or(memory::Allocation{});
}

}  // namespace

extern "C" {

CUresult cuMemAlloc(CUdeviceptr* dptr, size_t bytesize) {
  return in_context([&] {
    require(bytesize != 0);
    return cudaMalloc(as<void**>(dptr), bytesize);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* dptr, size_t* pPitch, size_t WidthInBytes, size_t Height,
                         unsigned ElementSizeBytes) {
  return in_context([&] {
    require(ElementSizeBytes == 4 || ElementSizeBytes == 8 || ElementSizeBytes == 16);
    return cudaMallocPitch(as<void**>(dptr), pPitch, WidthInBytes, Height);
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) { return forward(cudaMemGetInfo, free, total); }

CUresult cuMemAllocManaged(CUdeviceptr* dptr, size_t bytesize, unsigned flags) {
  return forward(cudaMallocManaged, dptr, bytesize, flags);
}

CUresult cuMemFree(CUdeviceptr dptr) { return forward(cudaFree, dptr); }

CUresult cuMemAllocHost(void** pp, size_t bytesize) { return forward(cudaMallocHost, pp, bytesize); }

CUresult cuMemHostAlloc(void** pp, size_t bytesize, unsigned Flags) {
  return forward(cudaHostAlloc, pp, bytesize, Flags);
}

CUresult cuMemFreeHost(void* p) { return forward(cudaFreeHost, p); }

CUresult cuMemHostRegister(void* p, size_t bytesize, unsigned Flags) {
  return forward(cudaHostRegister, p, bytesize, Flags);
}

CUresult cuMemHostUnregister(void* p) { return forward(cudaHostUnregister, p); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* pdptr, void* p, unsigned Flags) {
  return forward(cudaHostGetDevicePointer, pdptr, p, Flags);
}

CUresult cuMemHostGetFlags(unsigned* pFlags, void* p) { return forward(cudaHostGetFlags, pFlags, p); }

CUresult cuMemPrefetchAsync(CUdeviceptr devPtr, size_t count, CUmemLocation location, unsigned flags,
                            CUstream hStream) {
  return forward(cudaMemPrefetchAsync, devPtr, count, location, flags, hStream);
}

CUresult cuMemAdvise(CUdeviceptr devPtr, size_t count, CUmem_advise advice, CUmemLocation location) {
  return forward(cudaMemAdvise, devPtr, count, advice, location);
}

CUresult cuMemRangeGetAttribute(void* data, size_t dataSize, CUmem_range_attribute attribute,
                                CUdeviceptr devPtr, size_t count) {
  return forward(cudaMemRangeGetAttribute, data, dataSize, attribute, devPtr, count);
}

CUresult cuMemAllocAsync(CUdeviceptr* dptr, size_t bytesize, CUstream hStream) {
  return forward(cudaMallocAsync, dptr, bytesize, hStream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* dptr, size_t bytesize, CUmemoryPool pool, CUstream hStream) {
  return forward(cudaMallocFromPoolAsync, dptr, bytesize, pool, hStream);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) { return forward(cudaFreeAsync, dptr, hStream); }

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool_out, CUdevice dev) {
  return forward_anywhere(cudaDeviceGetDefaultMemPool, pool_out, dev);
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice dev) {
  return forward_anywhere(cudaDeviceGetMemPool, pool, dev);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* poolProps) {
  return forward_anywhere(cudaMemPoolCreate, pool, poolProps);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) { return forward_anywhere(cudaMemPoolDestroy, pool); }

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t minBytesToKeep) {
  return forward_anywhere(cudaMemPoolTrimTo, pool, minBytesToKeep);
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
  return forward_anywhere(cudaMemPoolSetAttribute, pool, attr, value);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
  return forward_anywhere(cudaMemPoolGetAttribute, pool, attr, value);
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* map, size_t count) {
  return forward_anywhere(cudaMemPoolSetAccess, pool, map, count);
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool memPool, CUmemLocation* location) {
  return forward_anywhere(cudaMemPoolGetAccess, flags, memPool, location);
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool_out, CUmemLocation* location, CUmemAllocationType type) {
  return forward_anywhere(cudaMemGetDefaultMemPool, pool_out, location, type);
}

CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return forward_anywhere(cudaMemGetMemPool, pool, location, type);
}

CUresult cuDeviceSetMemPool(CUdevice dev, CUmemoryPool pool) {
  return forward_anywhere(cudaDeviceSetMemPool, dev, pool);
}

CUresult cuMemGetAddressRange(CUdeviceptr* pbase, size_t* psize, CUdeviceptr dptr) {
  return in_context([&] {
    const memory::Allocation allocation = allocation_around(dptr);
    require(allocation.size != 0, Status::NotFound);
    if (pbase) *pbase = allocation.address;
    if (psize) *psize = allocation.size;
  });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr ptr) {
  return initialized([&] {
    const memory::Allocation allocation = allocation_around(ptr);
    require(allocation.size != 0 &&
            (attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation.kind != memory::Kind::Device));
    require(attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER || is_in_reach(ptr));
    get_attribute(data, attribute, ptr, allocation);
  });
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr ptr) {
  return initialized([&] {
    require(attributes && data);
    for (unsigned i = 0; i < numAttributes; ++i)
      get_attribute(data[i], attributes[i], ptr, allocation_around(ptr));
  });
}

}  // extern "C"
}  // namespace softwarp::driver
