// Something to set breakpoints in.
#include <cstdio>
int main() {
  int *d, h = 7, g = 0;
  cudaMalloc(&d, 4);
  cudaMemcpy(d, &h, 4, cudaMemcpyHostToDevice);
  cudaMemcpy(&g, d, 4, cudaMemcpyDeviceToHost);
  puts(g == 7 ? "ok" : "FAIL");
}
