// Programming Guide, "CUDA Environment Variables": only the devices in CUDA_VISIBLE_DEVICES are visible, so
// an empty list or -1 hides them all. Test suites use that to exercise their path without a GPU.
#include <cstdio>
#include <cstdlib>

int main() {
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaErrorNoDevice) return printf("%s, %d devices\n", cudaGetErrorName(error), count), 1;
  puts("ok");
}
