// kind: out-of-bounds
// softwarp: --gpus 2
// An array is allocated while device 1 is still current, and a kernel on
// device 0 reads it without peer access.
#include "../../../common/check.h"

__global__ void snapshot(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // FAULT
}

int main() {
  int devices;
  CK(cudaGetDeviceCount(&devices));
  EQ(devices >= 2, true);
  for (int d = 0; d < devices; d++) CK(cudaSetDevice(d));
#ifdef FIXED
  CK(cudaSetDevice(0));
#endif
  int* in = to_device(std::vector<int>(32, 5));
  CK(cudaSetDevice(0));
  int* out = device_zeros<int>(32);
  snapshot<<<1, 32>>>(in, out);
  for (int x : to_host(out, 32)) EQ(x, 5);
  return ok();
}
