// Prices European calls and puts: all logarithms, exponentials and square roots.
#include "../harness.h"

constexpr float kRate = 0.02F;
constexpr float kVolatility = 0.3F;

__host__ __device__ inline void price(const float* inputs, int i, int n, float* prices) {
  const float spot = 5 + (25 * inputs[i]);
  const float strike = 1 + (99 * inputs[n + i]);
  const float years = 0.25F + (10 * inputs[(2 * n) + i]);
  const float spread = kVolatility * sqrtf(years);
  const float d1 = (logf(spot / strike) + ((kRate + (kVolatility * kVolatility / 2)) * years)) / spread;
  const auto normal = [](float x) { return erfcf(-x * static_cast<float>(M_SQRT1_2)) / 2; };
  const float discounted = strike * expf(-kRate * years);
  prices[i] = (spot * normal(d1)) - (discounted * normal(d1 - spread));
  prices[n + i] = (discounted * normal(spread - d1)) - (spot * normal(-d1));
}

__global__ void black_scholes(int n, const float* inputs, float* prices) {
  const auto i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < n) price(inputs, i, n, prices);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("black_scholes", argc, argv);
  const int n = benchmark.size(50'003, 1 << 21);
  const std::vector<float> inputs = random_floats(size_t{3} * n, 1);
  std::vector<float> prices(size_t{2} * n);
  const DeviceArray device_inputs(inputs);
  const DeviceArray device_prices(prices);
  benchmark.run(
      [&] { black_scholes<<<blocks_for(n, 128), 128>>>(n, device_inputs.data(), device_prices.data()); },
      [&] {
#pragma omp parallel for
        for (int i = 0; i < n; ++i) price(inputs.data(), i, n, prices.data());
      });
  return benchmark.compare(device_prices.to_host(), prices, 1e-6);
}
