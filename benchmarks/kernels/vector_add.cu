// c = a + b: the first CUDA program.
#include "../harness.h"

__global__ void vector_add(const int* a, const int* b, int* c, int n) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

int main(int argc, char** argv) {
  const Benchmark benchmark("vector_add", argc, argv);
  const int n = benchmark.size(128, 1 << 24);
  std::vector<int> a(n);
  std::vector<int> b(n);
  std::vector<int> c(n);
  for (int i = 0; i < n; ++i) {
    a[i] = i;
    b[i] = n + i;
  }
  const DeviceArray device_a(a);
  const DeviceArray device_b(b);
  const DeviceArray device_c(c);
  const int block = benchmark.size(32, 256);
  benchmark.run(
      [&] {
        vector_add<<<blocks_for(n, block), block>>>(device_a.data(), device_b.data(), device_c.data(), n);
      },
      [&] {
        for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];
      });
  const std::vector<int> result = device_c.to_host();
  std::printf("c = %d %d %d ... %d\n", result[0], result[1], result[2], result.back());
  return benchmark.compare(result, c);
}
