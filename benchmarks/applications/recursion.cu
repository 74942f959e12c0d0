// Each thread walks a tree of its own shape by recursion, so lanes leave the calls at different depths.
#include "../harness.h"

__host__ __device__ __noinline__ uint32_t walk(uint32_t node, int depth) {
  node = (node ^ (node >> 15)) * 0x2c1b3c6dU;
  if (depth == 0 || node >> 29 == 0) return node;
  return walk(node + 1, depth - 1) ^ (3 * walk(node + 2, depth - 1));
}

__global__ void recursion(int n, int depth, uint32_t* results) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) results[i] = walk(i, depth);
}

int main(int argc, char** argv) {
  constexpr int kDepth = 8;
  const Benchmark benchmark("recursion", argc, argv);
  const int n = benchmark.size(301, 1 << 17);
  std::vector<uint32_t> results(n);
  const DeviceArray device_results(results);
  benchmark.run([&] { recursion<<<blocks_for(n, 128), 128>>>(n, kDepth, device_results.data()); },
                [&] {
#pragma omp parallel for
                  for (int i = 0; i < n; ++i) results[i] = walk(i, kDepth);
                });
  return benchmark.compare(device_results.to_host(), results);
}
