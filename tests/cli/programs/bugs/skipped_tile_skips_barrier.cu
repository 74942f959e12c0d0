// kind: race
// A masked tile is skipped with `continue`, which also skips the barrier that ends the round. A fast warp
// then overwrites the mask while a slow one still looks at it.
// After: https://github.com/ggml-org/llama.cpp/pull/13742
#include "../../../common/check.h"

__global__ void attend(const int* masks, int tiles, int* out) {
  __shared__ int mask[64];
  int lane = threadIdx.x % 32, total = 0;
  for (int tile = 0; tile < tiles; tile++) {
    mask[threadIdx.x] = masks[64 * tile + threadIdx.x];  // FAULT
    __syncthreads();
    bool wanted = __any_sync(~0u, mask[lane] | mask[lane + 32]);  // AND
#ifdef FIXED
    __syncthreads();
#endif
    if (!wanted) continue;
    total += mask[63 - threadIdx.x];
    __syncthreads();
  }
  out[threadIdx.x] = total;
}

int main() {
  std::vector<int> masks(192, 1);
  for (int i = 64; i < 128; i++) masks[i] = 0;
  int* out = device_zeros<int>(64);
  attend<<<1, 64>>>(to_device(masks), 3, out);
  for (int x : to_host(out, 64)) EQ(x, 2);
  return ok();
}
