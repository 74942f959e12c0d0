// A histogram with more bins than one block has room for. The blocks of a cluster keep a quarter each, and
// count in each other's shared memory.
#include <cooperative_groups.h>

#include "../harness.h"

constexpr unsigned kClusterBlocks = 4, kOwnBins = 8192, kBins = kClusterBlocks * kOwnBins, kThreads = 256;

__global__ void __cluster_dims__(kClusterBlocks, 1, 1)
    cluster_histogram(unsigned count, const uint32_t* words, unsigned* bins) {
  __shared__ unsigned own[kOwnBins];
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  for (unsigned i = threadIdx.x; i < kOwnBins; i += kThreads) own[i] = 0;
  cluster.sync();
  for (unsigned i = (blockIdx.x * kThreads) + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    const unsigned bin = words[i] % kBins;
    atomicAdd(cluster.map_shared_rank(own, static_cast<int>(bin / kOwnBins)) + (bin % kOwnBins), 1);
  }
  cluster.sync();
  for (unsigned i = threadIdx.x; i < kOwnBins; i += kThreads) {
    if (own[i] != 0) atomicAdd(&bins[(cluster.block_rank() * kOwnBins) + i], own[i]);
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("cluster_histogram", argc, argv);
  const int count = benchmark.size(100'003, 1 << 23);
  const std::vector<uint32_t> words = random_words(count, 1);
  std::vector<unsigned> bins(kBins);
  const DeviceArray device_words(words);
  const DeviceArray device_bins(bins);
  benchmark.run(
      [&] {
        device_bins.clear();
        cluster_histogram<<<4 * kClusterBlocks, kThreads>>>(count, device_words.data(), device_bins.data());
      },
      [&] {
        unsigned* sums = bins.data();
        std::fill_n(sums, kBins, 0);
#pragma omp parallel for reduction(+ : sums[ : kBins])
        for (int i = 0; i < count; ++i) ++sums[words[i] % kBins];
      });
  return benchmark.compare(device_bins.to_host(), bins);
}
