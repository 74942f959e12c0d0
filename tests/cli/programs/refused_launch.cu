// The kernel is refused and never runs, and the program does not notice.
#include <cstdio>
__global__ void fill(int* p) { p[threadIdx.x] = 1; }
int main() {
  int* d;
  cudaMalloc(&d, 2048 * 4);
  fill<<<1, 2048>>>(d);  // a student's first mistake, with no cudaGetLastError
  cudaDeviceSynchronize();
  puts("done");
}
