// Counts byte values: each block in shared memory first, and then into the global bins.
#include "../harness.h"

constexpr int kBins = 256;

__global__ void histogram(int n, const uint8_t* bytes, uint32_t* bins) {
  __shared__ uint32_t own[kBins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

static void histogram_on_host(int n, const uint8_t* bytes, uint32_t* bins) {
  std::fill_n(bins, kBins, 0);
#pragma omp parallel
  {
    uint32_t own[kBins] = {};
#pragma omp for
    for (int i = 0; i < n; ++i) ++own[bytes[i]];
#pragma omp critical
    for (int bin = 0; bin < kBins; ++bin) bins[bin] += own[bin];
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("histogram", argc, argv);
  const int n = benchmark.size(100'003, 1 << 25);
  const std::vector<uint32_t> words = random_words(n, 1);
  const std::vector<uint8_t> bytes(words.begin(), words.end());
  std::vector<uint32_t> bins(kBins);
  const DeviceArray device_bytes(bytes);
  const DeviceArray device_bins(bins);
  benchmark.run(
      [&] {
        device_bins.clear();
        histogram<<<std::min(blocks_for(n, 8 * kBins), 1024U), kBins>>>(n, device_bytes.data(),
                                                                        device_bins.data());
      },
      [&] { histogram_on_host(n, bytes.data(), bins.data()); });
  return benchmark.compare(device_bins.to_host(), bins);
}
