// cuda.h: CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED. A program that asks for it chooses its TMA path by
// it.
#include <cuda.h>
#include <cstdio>

__global__ void chooses_h100() {}

int main() {
  chooses_h100<<<1, 1>>>();
  int major = 0, supported = 0;
  cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 0);
  if (major != 9 || !supported)
    return printf("compute capability %d, tensor maps: %d\n", major, supported), 1;
  puts("ok");
}
