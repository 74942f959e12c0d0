// Captures N rounds of cudaMallocAsync, a kernel and cudaFreeAsync. Four times the rounds should take about
// four times as long.
#include <cstdio>
#include <ctime>
__global__ void touch(int* p) { *p = 1; }
double capture(int rounds) {
  cudaStream_t s;
  cudaGraph_t graph;
  cudaStreamCreate(&s);
  const clock_t start = clock();
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < rounds; ++i) {
    int* p;
    cudaMallocAsync(&p, 1024, s);
    touch<<<1, 1, 0, s>>>(p);
    cudaFreeAsync(p, s);
  }
  if (cudaStreamEndCapture(s, &graph) != cudaSuccess) puts("capture failed");
  const double seconds = double(clock() - start) / CLOCKS_PER_SEC;
  cudaGraphDestroy(graph);
  return seconds;
}
int main() {
  capture(1);
  const double small = capture(500), large = capture(2000);
  if (large > 8 * small + 0.05) return printf("500 rounds: %.2f s, 2000 rounds: %.2f s\n", small, large), 1;
  puts("ok");
}
