// kind: stream-race
// softwarp: --gpus 2
// A copy to device 1 runs in a stream of device 0, and device 1's stream reads the result without waiting.
// After: https://github.com/torch/cutorch/pull/192
#include "../../../common/check.h"

__global__ void layer(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x] + 1;  // FAULT
}

int main() {
  cudaStream_t sender, receiver;
  cudaEvent_t sent;
  int* source = to_device(std::vector<int>(64, 8));
  CK(cudaStreamCreate(&sender));
  CK(cudaEventCreateWithFlags(&sent, cudaEventDisableTiming));
  CK(cudaSetDevice(1));
  int *inbox = device_zeros<int>(64), *out = device_zeros<int>(64);
  CK(cudaStreamCreate(&receiver));
  CK(cudaSetDevice(0));
  CK(cudaMemcpyPeerAsync(inbox, 1, source, 0, 256, sender));  // AND
  CK(cudaEventRecord(sent, sender));
  CK(cudaSetDevice(1));
#ifdef FIXED
  CK(cudaStreamWaitEvent(receiver, sent));
#endif
  layer<<<1, 64, 0, receiver>>>(inbox, out);
  for (int x : to_host(out, 64)) EQ(x, 9);
  return ok();
}
