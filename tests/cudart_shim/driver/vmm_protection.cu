// cuda.h, cuMemMap: "cuMemMap does not make the address accessible"; cuMemSetAccess with
// CU_MEM_ACCESS_FLAGS_PROT_READ makes it readable only; cuMemCreate takes physical memory of the device.
#include <cuda.h>
#include <cstdio>

__global__ void store(int* p) { *p = 1; }

int main() {
  cudaFree(nullptr);
  int wrong = 0, value = 7;
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const size_t size = 64 << 20;
  size_t before, after, total;
  CUmemGenericAllocationHandle handle;
  cuMemGetInfo(&before, &total);
  cuMemCreate(&handle, size, &properties, 0);
  cuMemGetInfo(&after, &total);
  if (before - after < size)
    wrong = printf("cuMemCreate of 64 MiB took %zu bytes of the device\n", before - after);
  CUdeviceptr base;
  cuMemAddressReserve(&base, 2 * size, 0, 0, 0);
  cuMemMap(base, size, 0, handle, 0);
  if (cuMemcpyHtoD(base + size, &value, 4) == CUDA_SUCCESS)
    wrong = puts("a copy to reserved, unmapped addresses succeeded");
  if (cuMemcpyHtoD(base, &value, 4) == CUDA_SUCCESS) wrong = puts("a copy before cuMemSetAccess succeeded");
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READ};
  cuMemSetAccess(base, size, &access, 1);
  store<<<1, 1>>>(reinterpret_cast<int*>(base));  // NOLINT(performance-no-int-to-ptr): the driver's pointers
  if (cudaDeviceSynchronize() == cudaSuccess) wrong = puts("a kernel wrote to read-only memory");
  if (wrong) return 1;
  puts("ok");
}
