// Inclusive prefix sums: within each warp by shuffles, within each block through shared memory, and across
// blocks by scanning their totals.
#include <numeric>

#include "../harness.h"

constexpr int kBlock = 256;

__device__ uint32_t scan_warp(uint32_t value) {
  for (int distance = 1; distance < warpSize; distance *= 2) {
    const uint32_t before = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % warpSize >= distance) value += before;
  }
  return value;
}

__global__ void scan_blocks(int n, const uint32_t* values, uint32_t* sums, uint32_t* totals) {
  __shared__ uint32_t warp_totals[32];
  const unsigned i = (blockIdx.x * kBlock) + threadIdx.x;
  const unsigned warp = threadIdx.x / warpSize;
  uint32_t sum = scan_warp(i < n ? values[i] : 0);
  if (threadIdx.x % warpSize == warpSize - 1) warp_totals[warp] = sum;
  __syncthreads();
  if (warp == 0)
    warp_totals[threadIdx.x] = scan_warp(threadIdx.x < kBlock / warpSize ? warp_totals[threadIdx.x] : 0);
  __syncthreads();
  if (warp > 0) sum += warp_totals[warp - 1];
  if (i < n) sums[i] = sum;
  if (threadIdx.x == kBlock - 1) totals[blockIdx.x] = sum;
}

__global__ void add_earlier_blocks(int n, uint32_t* sums, const uint32_t* totals) {
  const unsigned i = ((blockIdx.x + 1) * kBlock) + threadIdx.x;
  if (i < n) sums[i] += totals[blockIdx.x];
}

// `scratch` has room for the totals of every level.
static void scan(int n, const uint32_t* values, uint32_t* sums, uint32_t* scratch) {
  const unsigned blocks = blocks_for(n, kBlock);
  scan_blocks<<<blocks, kBlock>>>(n, values, sums, scratch);
  if (blocks == 1) return;
  scan(static_cast<int>(blocks), scratch, scratch, scratch + blocks);
  add_earlier_blocks<<<blocks - 1, kBlock>>>(n, sums, scratch);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("scan", argc, argv);
  const int n = benchmark.size(100'003, 1 << 22);
  const std::vector<uint32_t> values = random_words(n, 1);
  std::vector<uint32_t> sums(n);
  const DeviceArray device_values(values);
  const DeviceArray device_sums(sums);
  const DeviceArray scratch(std::vector<uint32_t>(2 * blocks_for(n, kBlock)));
  benchmark.run([&] { scan(n, device_values.data(), device_sums.data(), scratch.data()); },
                [&] { std::partial_sum(values.begin(), values.end(), sums.begin()); });
  return benchmark.compare(device_sums.to_host(), sums);
}
