// kind: host-race
// Kernels read their inputs in place from a ring of two pinned slots. The host comes round to a slot again
// without waiting for the step that last used it.
// After: https://github.com/vllm-project/vllm/pull/53057
#include "../../../common/check.h"

__global__ void encode(const int* slot, int* out) {
  out[threadIdx.x] = slot[threadIdx.x];  // AND
}

int main() {
  int *ring, *view, *out = device_zeros<int>(128);
  CK(cudaHostAlloc(&ring, 64 * sizeof(int), cudaHostAllocMapped));
  CK(cudaHostGetDevicePointer(&view, ring, 0));
  cudaStream_t stream;
  cudaEvent_t done[2];
  CK(cudaStreamCreate(&stream));
  for (auto& event : done) CK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (int step = 0; step < 4; step++) {
    int slot = step % 2;
#ifdef FIXED
    if (step >= 2) CK(cudaEventSynchronize(done[slot]));
#endif
    for (int i = 0; i < 32; i++) ring[32 * slot + i] = step;  // FAULT
    encode<<<1, 32, 0, stream>>>(view + 32 * slot, out + 32 * step);
    CK(cudaEventRecord(done[slot], stream));
  }
  auto got = to_host(out, 128);
  for (int i = 0; i < 128; i++) EQ_AT(i, got[i], i / 32);
  return ok();
}
