// kind: race
// Lane 0 resets a counter in shared memory, and only a warp vote stands between that and the other lanes'
// use. Votes and shuffles make lanes meet but order no memory (CUDA C++ Programming Guide, warp vote
// functions).
#include "../../../common/check.h"

__global__ void compact(const int* in, int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  bool keep = in[threadIdx.x] & 1;
  if (!__any_sync(~0u, keep)) return;
#ifdef FIXED
  __syncwarp();
#endif
  if (keep) out[atomicAdd(&count, 1)] = 7;  // FAULT
}

int main() {
  std::vector<int> in(32);
  for (int i = 0; i < 32; i++) in[i] = i;
  int* out = device_zeros<int>(16);
  compact<<<1, 32>>>(to_device(in), out);
  for (int x : to_host(out, 16)) EQ(x, 7);
  return ok();
}
