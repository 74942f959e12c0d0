// kind: stream-race
// A stream is told to wait for an event before this step's record of it is made. It waits for the record of
// the step before, which is too early.
// After: https://github.com/sgl-project/sglang/pull/14214
#include "../../../common/check.h"

__global__ void forward(int* logits, int step) {
  logits[threadIdx.x] = step + 1;  // AND
}
__global__ void sample(const int* logits, int* tokens) {
  tokens[threadIdx.x] = logits[threadIdx.x] * 10;  // FAULT
}

int main() {
  int *logits = device_zeros<int>(96), *tokens = device_zeros<int>(96);
  cudaStream_t model, sampler;
  cudaEvent_t ready;
  CK(cudaStreamCreate(&model));
  CK(cudaStreamCreate(&sampler));
  CK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
  for (int step = 0; step < 3; step++) {
    forward<<<1, 32, 0, model>>>(logits + 32 * step, step);
#ifdef FIXED
    CK(cudaEventRecord(ready, model));
    CK(cudaStreamWaitEvent(sampler, ready));
#else
    CK(cudaStreamWaitEvent(sampler, ready));
    CK(cudaEventRecord(ready, model));
#endif
    sample<<<1, 32, 0, sampler>>>(logits + 32 * step, tokens + 32 * step);
  }
  auto got = to_host(tokens, 96);
  for (int i = 0; i < 96; i++) EQ_AT(i, got[i], (i / 32 + 1) * 10);
  return ok();
}
