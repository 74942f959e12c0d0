// One transformer block: layer norm, causal attention with several heads, and a feed-forward layer with GELU,
// each added back to its input. Matrices are row-major, with a row for each token.
#include "../harness.h"

constexpr int kWidth = 128;
constexpr int kHead = 32;  // so that a warp has a lane for each of a head's features
constexpr int kHidden = 4 * kWidth;
constexpr int kTile = 16;

enum class Finish : uint8_t { Store, Gelu, Add };

__host__ __device__ inline float finished(Finish finish, float product, float old) {
  if (finish == Finish::Gelu) return product * (1 + erff(product * static_cast<float>(M_SQRT1_2))) / 2;
  return finish == Finish::Add ? old + product : product;
}

__device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

// A warp for each token.
__global__ void layer_norm(const float* in, float* out) {
  const unsigned row = blockIdx.x * kWidth;
  float sum = 0;
  float squares = 0;
  for (unsigned i = threadIdx.x; i < kWidth; i += 32) sum += in[row + i];
  const float mean = warp_sum(sum) / kWidth;
  for (unsigned i = threadIdx.x; i < kWidth; i += 32) squares += (in[row + i] - mean) * (in[row + i] - mean);
  const float scale = rsqrtf((warp_sum(squares) / kWidth) + 1e-5F);
  for (unsigned i = threadIdx.x; i < kWidth; i += 32) out[row + i] = (in[row + i] - mean) * scale;
}

__global__ void linear(int tokens, int inputs, int outputs, const float* in, const float* weights, float* out,
                       Finish finish) {
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const unsigned row = (blockIdx.y * kTile) + threadIdx.y;
  const unsigned column = (blockIdx.x * kTile) + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < inputs; start += kTile) {
    left[threadIdx.y][threadIdx.x] = row < tokens ? in[(row * inputs) + start + threadIdx.x] : 0;
    right[threadIdx.y][threadIdx.x] = weights[((start + threadIdx.y) * outputs) + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  if (row < tokens) out[(row * outputs) + column] = finished(finish, sum, out[(row * outputs) + column]);
}

// A warp for each token and head. The softmax is kept up to date as the keys go by.
__global__ void attend(const float* heads, float* out) {
  const unsigned feature = threadIdx.x;
  const float query = heads[(blockIdx.x * 3 * kWidth) + feature] * rsqrtf(kHead);
  float highest = -INFINITY;
  float total = 0;
  float mixture = 0;
  for (unsigned token = 0; token <= blockIdx.x; ++token) {
    const float* other = heads + (token * 3 * kWidth) + feature;
    const float score = warp_sum(query * other[kWidth]);
    const float decay = __expf(highest - fmaxf(highest, score));
    highest = fmaxf(highest, score);
    const float weight = __expf(score - highest);
    total = (total * decay) + weight;
    mixture = (mixture * decay) + (weight * other[2 * kWidth]);
  }
  out[(blockIdx.x * kWidth) + feature] = mixture / total;
}

struct OnDevice {
  int tokens;

  void normalize(const float* in, float* out) const { layer_norm<<<tokens, 32>>>(in, out); }
  void attention(const float* heads, float* out) const { attend<<<tokens, kWidth>>>(heads, out); }
  void multiply(int inputs, int outputs, const float* in, const float* weights, float* out,
                Finish finish) const {
    linear<<<dim3(outputs / kTile, blocks_for(tokens, kTile)), dim3(kTile, kTile)>>>(
        tokens, inputs, outputs, in, weights, out, finish);
  }
};

struct OnHost {
  int tokens;

  void normalize(const float* in, float* out) const {
    for (int row = 0; row < tokens * kWidth; row += kWidth) {
      float mean = 0;
      float variance = 0;
      for (int i = row; i < row + kWidth; ++i) mean += in[i] / kWidth;
      for (int i = row; i < row + kWidth; ++i) variance += (in[i] - mean) * (in[i] - mean) / kWidth;
      for (int i = row; i < row + kWidth; ++i) out[i] = (in[i] - mean) / std::sqrt(variance + 1e-5F);
    }
  }

  void attention(const float* heads, float* out) const {
#pragma omp parallel for schedule(dynamic)
    for (int token = 0; token < tokens; ++token) {
      for (int head = 0; head < kWidth; head += kHead) {
        const auto part = [&](int of, int which) { return heads + (((3 * of) + which) * kWidth) + head; };
        float total = 0;
        float mixture[kHead] = {};
        for (int other = 0; other <= token; ++other) {
          float score = 0;
#pragma omp simd reduction(+ : score)
          for (int i = 0; i < kHead; ++i) score += part(token, 0)[i] * part(other, 1)[i];
          const float weight = std::exp(score / std::sqrt(float{kHead}));
          total += weight;
          for (int i = 0; i < kHead; ++i) mixture[i] += weight * part(other, 2)[i];
        }
        for (int i = 0; i < kHead; ++i) out[(token * kWidth) + head + i] = mixture[i] / total;
      }
    }
  }

  void multiply(int inputs, int outputs, const float* in, const float* weights, float* out,
                Finish finish) const {
#pragma omp parallel for
    for (int row = 0; row < tokens; ++row) {
      float sums[kHidden] = {};
      for (int k = 0; k < inputs; ++k) {
        for (int i = 0; i < outputs; ++i) sums[i] += in[(row * inputs) + k] * weights[(k * outputs) + i];
      }
      for (int i = 0; i < outputs; ++i)
        out[(row * outputs) + i] = finished(finish, sums[i], out[(row * outputs) + i]);
    }
  }
};

// `narrow` and `wide` are scratch space, of kWidth and kHidden columns.
template <class Machine>
static void run_block(Machine machine, const float* parameters, float* state, float* narrow, float* wide) {
  const float* to_heads = parameters;  // gives queries, keys and values side by side
  const float* from_heads = to_heads + (3 * kWidth * kWidth);
  const float* up = from_heads + (kWidth * kWidth);
  const float* down = up + (kWidth * kHidden);
  machine.normalize(state, narrow);
  machine.multiply(kWidth, 3 * kWidth, narrow, to_heads, wide, Finish::Store);
  machine.attention(wide, narrow);
  machine.multiply(kWidth, kWidth, narrow, from_heads, state, Finish::Add);
  machine.normalize(state, narrow);
  machine.multiply(kWidth, kHidden, narrow, up, wide, Finish::Gelu);
  machine.multiply(kHidden, kWidth, wide, down, state, Finish::Add);
}

int main(int argc, char** argv) {
  const Benchmark benchmark("transformer", argc, argv);
  const int tokens = benchmark.size(37, 512);
  std::vector<float> parameters = random_floats((4 * kWidth * kWidth) + (2 * kWidth * kHidden), 1);
  for (float& parameter : parameters) parameter = (parameter - 0.5F) / 4;
  const std::vector<float> input = random_floats(tokens * kWidth, 2);
  std::vector<float> state;
  std::vector<float> narrow(input.size());
  std::vector<float> wide(tokens * kHidden);
  const DeviceArray device_parameters(parameters);
  const DeviceArray device_state(input);
  const DeviceArray device_narrow(narrow);
  const DeviceArray device_wide(wide);
  benchmark.run(
      [&] {
        check(cudaMemcpy(device_state.data(), input.data(), input.size() * sizeof(float),
                         cudaMemcpyHostToDevice));
        run_block(OnDevice{tokens}, device_parameters.data(), device_state.data(), device_narrow.data(),
                  device_wide.data());
      },
      [&] {
        state = input;
        run_block(OnHost{tokens}, parameters.data(), state.data(), narrow.data(), wide.data());
      });
  return benchmark.compare(device_state.to_host(), state, 1e-4);
}
