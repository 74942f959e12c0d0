// kind: uninitialized
// A sum is never set to zero.
#include "../../../common/check.h"

__global__ void total(const float* in, int count, float* out) {
#ifdef FIXED
  float sum = 0;
#else
#pragma nv_diag_suppress 549
  float sum;
#endif
  for (int i = 0; i < count; ++i) sum += in[i];  // FAULT
  out[threadIdx.x] = sum;
}

int main() {
  float* out = device_zeros<float>(32);
  total<<<1, 32>>>(to_device(std::vector<float>(10, 1)), 10, out);
  EQ(bits(to_host(out, 1)[0]), bits(10.F));
  return ok();
}
