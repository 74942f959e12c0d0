// kind: stream-race
// A block goes back to the program's own free list while a side stream still copies it out. Its next owner
// overwrites it in the main stream.
// After: https://github.com/meta-pytorch/torchrec/pull/4231
#include "../../../common/check.h"

__global__ void fill(int* block, int value) {
  block[threadIdx.x] = value;  // FAULT
}

int main() {
  std::vector<int*> free_list{device_zeros<int>(128)};
  auto take = [&] {
    int* p = free_list.back();
    free_list.pop_back();
    return p;
  };
  int* stash;
  cudaStream_t compute, side;
  cudaEvent_t filled, copied;
  CK(cudaMallocHost(&stash, 512));
  CK(cudaStreamCreate(&compute));
  CK(cudaStreamCreate(&side));
  CK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
  CK(cudaEventCreateWithFlags(&copied, cudaEventDisableTiming));
  int* weights = take();
  fill<<<1, 128, 0, compute>>>(weights, 1);
  CK(cudaEventRecord(filled, compute));
  CK(cudaStreamWaitEvent(side, filled));
  CK(cudaMemcpyAsync(stash, weights, 512, cudaMemcpyDeviceToHost, side));  // AND
  CK(cudaEventRecord(copied, side));
#ifdef FIXED
  CK(cudaStreamWaitEvent(compute, copied));
#endif
  free_list.push_back(weights);
  int* activations = take();
  fill<<<1, 128, 0, compute>>>(activations, 2);
  for (int x : to_host(activations, 128)) EQ(x, 2);
  for (int i = 0; i < 128; i++) EQ_AT(i, stash[i], 1);
  return ok();
}
