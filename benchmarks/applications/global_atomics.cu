// Counts keys with atomics in global memory: a bin for each key, and one total for all threads.
#include "../harness.h"

constexpr uint32_t kBins = 1 << 12;

__global__ void global_atomics(int n, const uint32_t* keys, uint32_t* counts) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i >= n) return;
  atomicAdd(&counts[keys[i] % kBins], 1);
  atomicAdd(&counts[kBins], keys[i] >> 28);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("global_atomics", argc, argv);
  const int n = benchmark.size(20'011, 1 << 24);
  const std::vector<uint32_t> keys = random_words(n, 1);
  std::vector<uint32_t> counts(kBins + 1);
  const DeviceArray device_keys(keys);
  const DeviceArray device_counts(counts);
  benchmark.run(
      [&] {
        device_counts.clear();
        global_atomics<<<blocks_for(n, 256), 256>>>(n, device_keys.data(), device_counts.data());
      },
      [&] {
        std::fill(counts.begin(), counts.end(), 0);
        uint32_t* own = counts.data();
#pragma omp parallel for reduction(+ : own[ : kBins + 1])
        for (int i = 0; i < n; ++i) {
          ++own[keys[i] % kBins];
          own[kBins] += keys[i] >> 28;
        }
      });
  return benchmark.compare(device_counts.to_host(), counts);
}
