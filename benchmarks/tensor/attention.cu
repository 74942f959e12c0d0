// Attention in one kernel, as FlashAttention has it: the scores never leave the registers. A warp has 16
// queries, and keeps a running softmax while tiles of keys and values pass through shared memory.
#include "matmul_half.h"
#include "mma_tiles.h"

constexpr int kHeads = 2, kWidth = kTile, kSquares = kTile / 16;
constexpr float kScale = 0.5F;

// Four neighbouring lanes share a row.
template <class Combine>
__device__ float across_row(float value, Combine combine) {
  value = combine(value, __shfl_xor_sync(~0U, value, 1));
  return combine(value, __shfl_xor_sync(~0U, value, 2));
}

// For the two rows that a lane has a part of.
struct Softmax {
  float largest[2] = {-INFINITY, -INFINITY}, total[2] = {};

  // Turns the scores into weights, and scales what has been summed so far to match.
  __device__ void take(Sums (&scores)[kSquares], Sums (&sums)[kSquares]) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const auto element = [&](Sums(&matrix)[kSquares], int i) -> float& {
        return matrix[i / 4].values[(i & 1) + (2 * row) + (2 * (i & 2))];
      };
      float next = largest[row];
#pragma unroll
      for (int i = 0; i < 4 * kSquares; ++i) next = fmaxf(next, element(scores, i));
      next = across_row(next, [](float a, float b) { return fmaxf(a, b); });
      const float correction = __expf(largest[row] - next);
      largest[row] = next;
      total[row] *= correction;
#pragma unroll
      for (int i = 0; i < 4 * kSquares; ++i) {
        total[row] += element(scores, i) = __expf(element(scores, i) - next);
        element(sums, i) *= correction;
      }
    }
  }
};

__device__ Square to_square(const Sums& weights) {
  Square square;
  for (int i = 0; i < 4; ++i) {
    const __half2_raw pair = __floats2half2_rn(weights.values[2 * i], weights.values[(2 * i) + 1]);
    memcpy(&square.words[i], &pair, sizeof pair);
  }
  return square;
}

__global__ void attention(int length, const half* queries, const half* keys, const half* values, float* out) {
  __shared__ Tile query_tile;
  __shared__ Tile key_tile;
  __shared__ Tile value_tile;
  const int head = static_cast<int>(blockIdx.y) * length * kWidth;
  const int top = static_cast<int>(blockIdx.x) * kTile;
  query_tile.start_loading(queries + head, length, kWidth, top, 0);
  Softmax softmax;
  Sums sums[kSquares] = {};
  for (int start = 0; start < length; start += kTile) {
    key_tile.start_loading(keys + head, length, kWidth, start, 0);
    value_tile.start_loading(values + head, length, kWidth, start, 0);
    commit_copies();
    wait_for_copies<0>();
    __syncthreads();
    Sums scores[kSquares] = {};
#pragma unroll
    for (int k = 0; k < kWidth; k += 16) {
      const Square own = query_tile.square(16 * warp(), k);
      for (int i = 0; i < kSquares; ++i) scores[i].add_product(own, key_tile.square(16 * i, k));
    }
#pragma unroll
    for (int i = 0; i < 8 * kSquares; ++i) {
      float& score = scores[i / 8].values[i % 8];
      score = start + (i / 8 * 16) + Sums::column_of(i % 8) < length ? kScale * score : -INFINITY;
    }
    softmax.take(scores, sums);
#pragma unroll
    for (int k = 0; k < kSquares; ++k) {
      const Square weights = to_square(scores[k]);
      for (int i = 0; i < kSquares; ++i)
        sums[i].add_product(weights, value_tile.transposed_square(16 * k, 16 * i));
    }
    __syncthreads();
  }
  for (float& total : softmax.total) total = across_row(total, [](float a, float b) { return a + b; });
#pragma unroll
  for (int i = 0; i < 8 * kSquares; ++i) {
    const int row = top + (16 * warp()) + Sums::row_of(i % 8);
    if (row < length)
      out[head + (row * kWidth) + (i / 8 * 16) + Sums::column_of(i % 8)] =
          sums[i / 8].values[i % 8] / softmax.total[i / 2 % 2];
  }
}

static void attend(int length, const float* query, const float* keys, const float* values, float* out) {
  std::vector<float> scores(length);
  for (int i = 0; i < length; ++i) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < kWidth; ++k) sum += query[k] * keys[(i * kWidth) + k];
    scores[i] = kScale * sum;
  }
  const float largest = *std::max_element(scores.begin(), scores.end());
  float total = 0;
  for (float& score : scores) total += score = std::exp(score - largest);
  std::fill_n(out, kWidth, 0);
  for (int i = 0; i < length; ++i) {
    for (int k = 0; k < kWidth; ++k) out[k] += scores[i] / total * values[(i * kWidth) + k];
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("attention", argc, argv);
  const int length = benchmark.size(200, 1024);
  const size_t elements = size_t{kHeads} * length * kWidth;
  const std::vector<float> queries = random_halves(elements, 1);
  const std::vector<float> keys = random_halves(elements, 2);
  const std::vector<float> values = random_halves(elements, 3);
  std::vector<float> out(elements);
  const DeviceArray device_queries(to_halves(queries));
  const DeviceArray device_keys(to_halves(keys));
  const DeviceArray device_values(to_halves(values));
  const DeviceArray device_out(out);
  benchmark.run(
      [&] {
        attention<<<dim3(blocks_for(length, kTile), kHeads), kThreads>>>(
            length, device_queries.data(), device_keys.data(), device_values.data(), device_out.data());
      },
      [&] {
#pragma omp parallel for
        for (int row = 0; row < kHeads * length; ++row) {
          const int head = row / length * length * kWidth;
          attend(length, &queries[row * kWidth], &keys[head], &values[head], &out[row * kWidth]);
        }
      });
  return benchmark.compare(device_out.to_host(), out, 1e-3);  // the weights are rounded to halves
}
