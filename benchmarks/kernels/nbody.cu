// The pull of n bodies on each other. `bodies` is n each of x, y, z and mass; `pulls` n each of x, y and z.
#include "../harness.h"

constexpr float kSoftening = 0.01F;

__host__ __device__ inline void add_pull(const float* bodies, int n, int i, int j, float& x, float& y,
                                         float& z) {
  const float dx = bodies[j] - bodies[i];
  const float dy = bodies[n + j] - bodies[n + i];
  const float dz = bodies[(2 * n) + j] - bodies[(2 * n) + i];
  const float inverse = 1 / sqrtf((dx * dx) + (dy * dy) + (dz * dz) + kSoftening);
  const float strength = bodies[(3 * n) + j] * inverse * inverse * inverse;
  x += dx * strength;
  y += dy * strength;
  z += dz * strength;
}

__global__ void nbody(int n, const float* bodies, float* pulls) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i >= n) return;
  float x = 0;
  float y = 0;
  float z = 0;
  for (int j = 0; j < n; ++j) add_pull(bodies, n, i, j, x, y, z);
  pulls[i] = x;
  pulls[n + i] = y;
  pulls[(2 * n) + i] = z;
}

static void nbody_on_host(int n, const float* bodies, float* pulls) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float x = 0;
    float y = 0;
    float z = 0;
#pragma omp simd reduction(+ : x, y, z)
    for (int j = 0; j < n; ++j) add_pull(bodies, n, i, j, x, y, z);
    pulls[i] = x;
    pulls[n + i] = y;
    pulls[(2 * n) + i] = z;
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("nbody", argc, argv);
  const int n = benchmark.size(501, 8192);
  const std::vector<float> bodies = random_floats(size_t{4} * n, 1);
  std::vector<float> pulls(size_t{3} * n);
  const DeviceArray device_bodies(bodies);
  const DeviceArray device_pulls(pulls);
  benchmark.run([&] { nbody<<<blocks_for(n, 128), 128>>>(n, device_bodies.data(), device_pulls.data()); },
                [&] { nbody_on_host(n, bodies.data(), pulls.data()); });
  return benchmark.compare(device_pulls.to_host(), pulls, 1e-4);
}
