// The stream-ordered allocator.
#include "../../common/check.h"

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void set(int* to, int value) { *to = value; }
__global__ void add(int* total, const int* value) { *total += *value; }

static u64 attribute(cudaMemPool_t pool, cudaMemPoolAttr which) {
  u64 value = 0;
  CK(cudaMemPoolGetAttribute(pool, which, &value));
  return value;
}

// The host asks for many times the device's memory before the device has done anything.
static void running_ahead(cudaStream_t stream) {
  size_t memory = 0;
  CK(cudaMemGetInfo(nullptr, &memory));
  int* total = device_zeros<int>(1);
  int* flag = nullptr;
  CK(cudaMallocHost(&flag, sizeof(int)));
  *flag = 0;
  wait_for<<<1, 1, 0, stream>>>(flag);
  for (int i = 1; i <= 20; i++) {
    if (i == 11) *static_cast<volatile int*>(flag) = 1;
    int* scratch = nullptr;
    CK(cudaMallocAsync(&scratch, (memory / 3) + (i > 10 ? i << 20 : 0), stream));
    set<<<1, 1, 0, stream>>>(scratch, i);
    add<<<1, 1, 0, stream>>>(total, scratch);
    CK(cudaFreeAsync(scratch, stream));
  }
  EQ(to_host(total, 1)[0], 210);
  // Either kind of free takes either kind of memory.
  CK(cudaFreeAsync(total, stream));
  CK(cudaMallocAsync(&total, 4, stream));
  CK(cudaStreamSynchronize(stream));
  CK(cudaFree(total));
  FAILS(cudaFree(total), cudaErrorInvalidValue);
}

static void own_pool(cudaStream_t stream) {
  constexpr size_t kSize = 32 << 20;
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 2 * kSize;
  cudaMemPool_t pool = nullptr;
  CK(cudaMemPoolCreate(&pool, &properties));
  u64 threshold = ~u64{0};
  CK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  CK(cudaDeviceSetMemPool(0, pool));

  int* first = nullptr;
  int* second = nullptr;
  void* third = nullptr;
  CK(cudaMallocAsync(&first, kSize, stream));
  CK(cudaMallocFromPoolAsync(&second, kSize, pool, stream));
  FAILS(cudaMallocAsync(&third, kSize, stream), cudaErrorMemoryAllocation);
  CK(cudaFreeAsync(first, stream));
  CK(cudaStreamSynchronize(stream));
  EQ(attribute(pool, cudaMemPoolAttrUsedMemCurrent), kSize);
  EQ(attribute(pool, cudaMemPoolAttrUsedMemHigh), 2 * kSize);
  EQ(attribute(pool, cudaMemPoolAttrReservedMemCurrent), 2 * kSize);
  CK(cudaMemPoolTrimTo(pool, 0));
  EQ(attribute(pool, cudaMemPoolAttrReservedMemCurrent), kSize);
  cudaMemAccessFlags access = cudaMemAccessFlagsProtNone;
  CK(cudaMemPoolGetAccess(&access, pool, &properties.location));
  EQ(access, cudaMemAccessFlagsProtReadWrite);

  // Its allocations outlive it, and the default pool takes over.
  CK(cudaMemPoolDestroy(pool));
  set<<<1, 1, 0, stream>>>(second, 5);
  EQ(to_host(second, 1)[0], 5);
  CK(cudaFreeAsync(second, stream));
  cudaMemPool_t by_default = nullptr;
  CK(cudaDeviceGetDefaultMemPool(&by_default, 0));
  CK(cudaDeviceGetMemPool(&pool, 0));
  EQ(pool == by_default, true);
  FAILS(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
  CK(cudaStreamSynchronize(stream));
  EQ(attribute(pool, cudaMemPoolAttrReservedMemCurrent), 0);
}

int main() {
  for (int round = 0; round < 2; round++) {
    cudaStream_t stream = nullptr;
    CK(cudaStreamCreate(&stream));
    running_ahead(stream);
    own_pool(stream);
    void* left_over = nullptr;
    CK(cudaMallocAsync(&left_over, 1 << 20, stream));
    CK(cudaDeviceReset());
    CK(cudaFree(left_over));  // a reset keeps it
    CK(cudaDeviceSynchronize());
  }
  return ok();
}
