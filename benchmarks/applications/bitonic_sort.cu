// A bitonic sorting network. Near pairs are exchanged in shared memory, and far ones by a launch for each
// step.
#include "../harness.h"

constexpr unsigned kTile = 1024;  // keys of one block, which has a thread for each pair

__device__ unsigned first_of_pair(unsigned pair, unsigned stride) {
  return (2 * pair) - (pair & (stride - 1));
}

__device__ void order(uint32_t& first, uint32_t& second, bool ascending) {
  const uint32_t a = first;
  const uint32_t b = second;
  first = (a < b) == ascending ? a : b;
  second = (a < b) == ascending ? b : a;
}

// Does the steps that stay within a tile, for runs from `shortest` to `longest` keys.
__global__ void merge_tiles(uint32_t* keys, unsigned shortest, unsigned longest) {
  __shared__ uint32_t tile[kTile];
  const unsigned start = blockIdx.x * kTile;
  for (unsigned i = threadIdx.x; i < kTile; i += blockDim.x) tile[i] = keys[start + i];
  for (unsigned run = shortest; run <= longest; run *= 2) {
    for (unsigned stride = min(run, kTile) / 2; stride > 0; stride /= 2) {
      __syncthreads();
      const unsigned i = first_of_pair(threadIdx.x, stride);
      order(tile[i], tile[i + stride], ((start + i) & run) == 0);
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kTile; i += blockDim.x) keys[start + i] = tile[i];
}

__global__ void merge_step(uint32_t* keys, unsigned run, unsigned stride) {
  const unsigned i = first_of_pair((blockIdx.x * blockDim.x) + threadIdx.x, stride);
  order(keys[i], keys[i + stride], (i & run) == 0);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("bitonic_sort", argc, argv);
  const unsigned n = benchmark.size(1 << 14, 1 << 19);
  const std::vector<uint32_t> keys = random_words(n, 1);
  std::vector<uint32_t> sorted;
  const DeviceArray unsorted(keys);
  const DeviceArray device_keys(keys);
  benchmark.run(
      [&] {
        check(
            cudaMemcpy(device_keys.data(), unsorted.data(), n * sizeof(uint32_t), cudaMemcpyDeviceToDevice));
        merge_tiles<<<n / kTile, kTile / 2>>>(device_keys.data(), 2, kTile);
        for (unsigned run = 2 * kTile; run <= n; run *= 2) {
          for (unsigned stride = run / 2; stride >= kTile; stride /= 2)
            merge_step<<<n / kTile, kTile / 2>>>(device_keys.data(), run, stride);
          merge_tiles<<<n / kTile, kTile / 2>>>(device_keys.data(), run, run);
        }
      },
      [&] {
        sorted = keys;
        std::sort(sorted.begin(), sorted.end());
      });
  return benchmark.compare(device_keys.to_host(), sorted);
}
