// kind: out-of-bounds
// A row's offset is computed in 32 bits. For the last row of a 2 GiB table it wraps to a negative number.
// After: https://github.com/vllm-project/vllm/issues/22419
#include "../../../common/check.h"

#ifdef FIXED
using Offset = s64;
#else
using Offset = int;
#endif

__global__ void fetch(const char* table, const int* rows, int width, int* out) {
  Offset at = Offset(rows[blockIdx.x]) * width + int(threadIdx.x);
  out[blockIdx.x * 32 + threadIdx.x] = table[at];  // FAULT
}

int main() {
  const int width = 4096, last = 1 << 19;
  char* table;
  CK(cudaMalloc(&table, (last + 1ull) * width));
  for (s64 row : {3, last}) CK(cudaMemset(table + row * width, 9, width));
  int* out = device_zeros<int>(64);
  fetch<<<2, 32>>>(table, to_device(std::vector<int>{3, last}), width, out);
  for (int x : to_host(out, 64)) EQ(x, 9);
  return ok();
}
