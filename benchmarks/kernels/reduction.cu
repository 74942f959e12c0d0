// A sum: shuffles within a warp, shared memory within a block, and one atomic add for each block.
#include "../harness.h"

constexpr int kBlock = 256;

__device__ inline uint32_t warp_sum(uint32_t value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(0xffffffff, value, distance);
  return value;
}

__global__ void reduce(int n, const uint32_t* values, uint32_t* total) {
  __shared__ uint32_t warp_sums[kBlock / 32];
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  uint32_t sum = warp_sum(i < n ? values[i] : 0);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < kBlock / 32 ? warp_sums[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

static uint32_t reduce_on_host(int n, const uint32_t* values) {
  uint32_t sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += values[i];
  return sum;
}

int main(int argc, char** argv) {
  const Benchmark benchmark("reduction", argc, argv);
  const int n = benchmark.size(100'003, 1 << 24);
  const std::vector<uint32_t> values = random_words(n, 1);
  std::vector<uint32_t> total(1);
  const DeviceArray device_values(values);
  const DeviceArray device_total(total);
  benchmark.run(
      [&] {
        device_total.clear();
        reduce<<<blocks_for(n, kBlock), kBlock>>>(n, device_values.data(), device_total.data());
      },
      [&] { total[0] = reduce_on_host(n, values.data()); });
  return benchmark.compare(device_total.to_host(), total);
}
