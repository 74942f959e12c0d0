// cuda_runtime_api.h, cudaStreamGetId: "The Id is unique for the life of the program". "Stream
// synchronization behavior": the per-thread stream is local to its thread, and does not synchronize with
// other streams.
#include <cstdio>
#include <thread>

__global__ void wait_for(volatile int* flag) {
  while (!*flag) {
  }
}

int main() {
  int* flag;
  cudaMallocHost(&flag, 4);
  *flag = 0;
  unsigned long long ids[2];
  cudaError_t state;
  std::thread([&] {
    cudaStreamGetId(cudaStreamPerThread, ids), wait_for<<<1, 1, 0, cudaStreamPerThread>>>(flag);
  }).join();
  std::thread([&] {
    cudaStreamGetId(cudaStreamPerThread, ids + 1), state = cudaStreamQuery(cudaStreamPerThread);
  }).join();
  *flag = 1;
  cudaDeviceSynchronize();
  if (ids[0] == ids[1] || state)
    return printf("ids %llu and %llu; the new thread's stream: %s\n", ids[0], ids[1],
                  cudaGetErrorName(state)),
           1;
  puts("ok");
}
