// A training loop: copy a batch from ordinary memory with cudaMemcpyAsync, launch, and wait only at the end.
// A card stages through a small buffer and blocks the host.
#include <sys/resource.h>
#include <cstdio>
#include <cstdlib>
#include <vector>
__global__ void step(const float* x, float* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += __expf(x[i]) + __sinf(x[i]);
}
int main() {
  const int steps = 100, n = 2 << 20;  // 8 MB a batch
  std::vector<float> batch(n, 0.f);
  float *x, *y, result;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&x, 4 * n), cudaMalloc(&y, 4 * n), cudaMemset(y, 0, 4 * n);
  for (int i = 0; i < steps; ++i) {
    if (cudaMemcpyAsync(x, batch.data(), 4 * n, cudaMemcpyHostToDevice, stream))
      return printf("copy %d failed\n", i), 1;
    step<<<n / 256, 256, 0, stream>>>(x, y, n);
  }
  cudaMemcpy(&result, y, 4, cudaMemcpyDeviceToHost);
  rusage use;
  getrusage(RUSAGE_SELF, &use);
  if (result != steps || use.ru_maxrss > 250 << 10)
    return printf("result %g, peak %ld MB for 24 MB of data\n", result, use.ru_maxrss >> 10), 1;
  puts("ok");
}
