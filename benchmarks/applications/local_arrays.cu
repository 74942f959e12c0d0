// Each thread sorts a short list of its own and squares a small matrix: local memory, at indices that differ
// between lanes and at ones that do not.
#include "../harness.h"

constexpr int kMostRows = 6;

__host__ __device__ inline uint32_t sort_and_square(uint32_t seed, int rows) {
  uint32_t values[kMostRows * kMostRows];
  uint32_t squared[kMostRows * kMostRows];
  for (int i = 0; i < rows * rows; ++i) {
    seed = (seed * 1664525) + 1013904223;
    int place = i;
    for (; place > 0 && values[place - 1] > seed; --place) values[place] = values[place - 1];
    values[place] = seed;
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < rows; ++column) {
      uint32_t sum = 0;
      for (int k = 0; k < rows; ++k) sum += values[(row * rows) + k] * values[(k * rows) + column];
      squared[(row * rows) + column] = sum;
    }
  }
  return squared[seed % (rows * rows)];
}

__global__ void local_arrays(int n, int rows, uint32_t* results) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) results[i] = sort_and_square(i, rows);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("local_arrays", argc, argv);
  const int n = benchmark.size(1001, 1 << 17);
  const int rows = n > 10'000 ? kMostRows : 5;
  std::vector<uint32_t> results(n);
  const DeviceArray device_results(results);
  benchmark.run([&] { local_arrays<<<blocks_for(n, 128), 128>>>(n, rows, device_results.data()); },
                [&] {
#pragma omp parallel for
                  for (int i = 0; i < n; ++i) results[i] = sort_and_square(i, rows);
                });
  return benchmark.compare(device_results.to_host(), results);
}
