// Sorts, scans and reduces with CUB, at a size where its blocks wait for the results of earlier ones.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "sort_scan_reduce.h"

// CUB is called twice: to say how much scratch space it needs, and to work.
template <class Algorithm>
static void with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  void* scratch = nullptr;
  check(algorithm(scratch, bytes));
  check(cudaMallocAsync(&scratch, bytes, nullptr));
  check(algorithm(scratch, bytes));
  check(cudaFreeAsync(scratch, nullptr));
}

int main(int argc, char** argv) try {
  const Benchmark benchmark("cub", argc, argv);
  const int n = benchmark.size(100'003, 1 << 20);
  const std::vector<uint32_t> keys = random_words(n, 1);
  std::vector<uint32_t> expected((2 * n) + 1);
  const DeviceArray device_keys(keys);
  const DeviceArray results(expected);
  uint32_t* sorted = results.data();
  benchmark.run(
      [&] {
        with_scratch([&](void* scratch, size_t& bytes) {
          return cub::DeviceRadixSort::SortKeys(scratch, bytes, device_keys.data(), sorted, n);
        });
        with_scratch([&](void* scratch, size_t& bytes) {
          return cub::DeviceScan::InclusiveSum(scratch, bytes, sorted, sorted + n, n);
        });
        with_scratch([&](void* scratch, size_t& bytes) {
          return cub::DeviceReduce::Sum(scratch, bytes, sorted, sorted + (2 * n), n);
        });
      },
      [&] { expected = sort_scan_and_reduce(keys); });
  return benchmark.compare(results.to_host(), expected);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
