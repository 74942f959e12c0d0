// Sorts, scans and reduces with Thrust. Its PTX is large and its problem small, so it mostly measures
// loading.
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "sort_scan_reduce.h"

int main(int argc, char** argv) try {
  const Benchmark benchmark("thrust", argc, argv);
  const int n = benchmark.size(1000, 1 << 20);
  const std::vector<uint32_t> keys = random_words(n, 1);
  std::vector<uint32_t> expected((2 * n) + 1);
  const DeviceArray results(expected);
  benchmark.run(
      [&] {
        const thrust::device_ptr<uint32_t> sorted(results.data());
        thrust::copy(keys.begin(), keys.end(), sorted);
        thrust::sort(sorted, sorted + n);
        thrust::inclusive_scan(sorted, sorted + n, sorted + n);
        sorted[2 * n] = thrust::reduce(sorted, sorted + n);
      },
      [&] { expected = sort_scan_and_reduce(keys); });
  return benchmark.compare(results.to_host(), expected);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
