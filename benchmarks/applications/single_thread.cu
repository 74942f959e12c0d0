// A stream cipher's table shuffle, which only one thread can do: once in a block of its own, and once while
// the rest of its block waits.
#include "../harness.h"

__host__ __device__ inline void encipher(int n, const uint8_t* plain, uint8_t* cipher) {
  uint8_t table[256];
  for (int i = 0; i < 256; ++i) table[i] = (i * 77) + plain[0];
  uint8_t j = 0;
  for (int i = 0; i < n; ++i) {
    const uint8_t held = table[i % 256];
    j += held;
    table[i % 256] = table[j];
    table[j] = held;
    cipher[i] = plain[i] ^ table[(held + table[i % 256]) % 256];
  }
}

__global__ void single_thread(int n, const uint8_t* plain, uint8_t* cipher, uint8_t* copies) {
  if (threadIdx.x == blockDim.x - 1) encipher(n, plain, cipher);
  __syncthreads();
  copies[threadIdx.x] = cipher[n - 1];
}

int main(int argc, char** argv) {
  constexpr int kBlock = 64;
  const Benchmark benchmark("single_thread", argc, argv);
  const int n = benchmark.size(20'011, 1 << 24);
  const std::vector<uint32_t> words = random_words(n, 1);
  const std::vector<uint8_t> plain(words.begin(), words.end());
  std::vector<uint8_t> once(n);
  std::vector<uint8_t> twice(n + kBlock);
  const DeviceArray device_plain(plain);
  const DeviceArray device_once(once);
  const DeviceArray device_twice(twice);
  benchmark.run(
      [&] {
        single_thread<<<1, 1>>>(n, device_plain.data(), device_once.data(), device_twice.data() + n);
        single_thread<<<1, kBlock>>>(n, device_once.data(), device_twice.data(), device_twice.data() + n);
      },
      [&] {
        encipher(n, plain.data(), once.data());
        encipher(n, once.data(), twice.data());
        std::fill_n(twice.begin() + n, kBlock, twice[n - 1]);
      });
  return benchmark.compare(device_twice.to_host(), twice);
}
