// kind: race
// Each thread of a large grid adds an element far ahead of its own, which another block overwrites.
#include "../../../common/check.h"

constexpr int kCount = 1 << 16;

__global__ void shift(const int* in, int* out) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  const int ahead = in[(i + (kCount / 2)) % kCount];  // AND
  out[i] = ahead + 1;                                 // FAULT
}

int main() {
  int* in = device_zeros<int>(kCount);
#ifdef FIXED
  int* out = device_zeros<int>(kCount);
#else
  int* out = in;
#endif
  shift<<<kCount / 256, 256>>>(in, out);
  for (const int x : to_host(out, kCount)) EQ(x, 1);
  return ok();
}
