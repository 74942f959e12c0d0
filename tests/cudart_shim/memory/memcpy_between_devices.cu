// Run with --gpus 2.
// Programming Guide, "Peer-to-Peer Memory Copy": with unified addresses the regular copy functions copy
// between devices, and such a copy in the NULL stream comes after the earlier work of both devices, and
// before their later work.
#include <cstdio>

__global__ void slowly_set(int* p, int value) {
  for (const long long start = clock64(); clock64() - start < 300000000;) {
  }
  *p = value;
}
__global__ void add(const int* from, int* to) { *to += *from; }

int main() {
  int count = 0, *p0, *p1, *sum, result = 0, wrong = 0;
  cudaGetDeviceCount(&count);
  if (count < 2) return puts("needs two devices"), 2;
  cudaSetDevice(1);
  cudaMalloc(&p1, 4), cudaMalloc(&sum, 4);
  cudaMemset(p1, 0, 4), cudaMemset(sum, 0, 4);
  cudaDeviceSynchronize();
  cudaSetDevice(0);
  cudaMalloc(&p0, 4);
  cudaMemset(p0, 0, 4);

  slowly_set<<<1, 1>>>(p0, 7);
  cudaSetDevice(1);
  cudaMemcpy(p1, p0, 4, cudaMemcpyDefault);  // waits for device 0
  cudaMemcpy(&result, p1, 4, cudaMemcpyDeviceToHost);
  if (result != 7) wrong = printf("the copy ran before the other device's kernel: %d, not 7\n", result);

  cudaSetDevice(0);
  slowly_set<<<1, 1>>>(p0, 9);
  cudaMemcpy(p1, p0, 4, cudaMemcpyDeviceToDevice);  // device 1 waits for it
  cudaSetDevice(1);
  add<<<1, 1>>>(p1, sum);
  cudaMemcpy(&result, sum, 4, cudaMemcpyDeviceToHost);
  if (result != 9) wrong = printf("the other device's kernel ran before the copy: %d, not 9\n", result);
  if (wrong) return 1;
  puts("ok");
}
