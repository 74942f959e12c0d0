// kind: missing-fence
// The last block adds up the others' volatile results, but their fences have only the block for a scope.
#include "../../../common/check.h"

__global__ void total(volatile int* parts, unsigned* tickets, int* out) {
  parts[blockIdx.x] = 1;  // AND
#ifdef FIXED
  __threadfence();
#else
  __threadfence_block();
#endif
  if (atomicAdd(tickets, 1) != gridDim.x - 1) return;
  int sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) sum += parts[block];  // FAULT
  *out = sum;
}

int main() {
  int* out = device_zeros<int>(1);
  total<<<8, 1>>>(device_zeros<int>(8), device_zeros<unsigned>(1), out);
  EQ(to_host(out, 1)[0], 8);
  return ok();
}
