// kind: race
// A channel's offset is computed in 32 unsigned bits. At 4 GiB it wraps to the start of the same buffer, so
// two blocks write the same bytes.
// After: https://github.com/sgl-project/sglang/pull/29608
#include "../../../common/check.h"

#ifdef FIXED
using Stride = u64;
#else
using Stride = u32;
#endif

__global__ void stamp(char* channels, Stride stride) {
  channels[blockIdx.x * stride + threadIdx.x] = blockIdx.x + 1;  // FAULT
}

int main() {
  const u64 stride = 1 << 30;
  char* channels;
  CK(cudaMalloc(&channels, 4 * stride + 32));
  stamp<<<5, 32>>>(channels, stride);
  for (int c = 0; c < 5; c++)
    for (char x : to_host(channels + c * stride, 32)) EQ_AT(c, x, c + 1);
  return ok();
}
