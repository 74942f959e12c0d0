// A matrix product through tiles in shared memory.
#include "matmul.h"

constexpr int kTile = 16;
using Tile = float[kTile][kTile];

__host__ __device__ inline float element(const float* matrix, int n, int row, int column) {
  return row < n && column < n ? matrix[(row * n) + column] : 0;
}

__global__ void matmul_tiled(int n, const float* a, const float* b, float* c) {
  __shared__ Tile a_tile;
  __shared__ Tile b_tile;
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const int row = (static_cast<int>(blockIdx.y) * kTile) + y;
  const int column = (static_cast<int>(blockIdx.x) * kTile) + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    a_tile[y][x] = element(a, n, row, start + x);
    b_tile[y][x] = element(b, n, start + y, column);
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[(row * n) + column] = sum;
}

static void launch(int n, const float* a, const float* b, float* c) {
  matmul_tiled<<<dim3(blocks_for(n, kTile), blocks_for(n, kTile)), dim3(kTile, kTile)>>>(n, a, b, c);
}

static void load_tile(Tile& tile, const float* matrix, int n, int top, int left) {
  const bool is_whole = top + kTile <= n && left + kTile <= n;
  for (int y = 0; y < kTile; ++y) {
    for (int x = 0; x < kTile; ++x)
      tile[y][x] = is_whole ? matrix[((top + y) * n) + left + x] : element(matrix, n, top + y, left + x);
  }
}

static void on_host(int n, const float* a, const float* b, float* c) {
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += kTile) {
    for (int left = 0; left < n; left += kTile) {
      Tile sums = {};
      for (int start = 0; start < n; start += kTile) {
        Tile a_tile;
        Tile b_tile;
        load_tile(a_tile, a, n, top, start);
        load_tile(b_tile, b, n, start, left);
        for (int y = 0; y < kTile; ++y) {
#pragma omp simd
          for (int x = 0; x < kTile; ++x) {
            float sum = sums[y][x];
            for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
            sums[y][x] = sum;
          }
        }
      }
      for (int y = 0; y < std::min(kTile, n - top); ++y)
        std::copy_n(sums[y], std::min(kTile, n - left), &c[((top + y) * n) + left]);
    }
  }
}

int main(int argc, char** argv) { return run_matmul(Benchmark("matmul_tiled", argc, argv), launch, on_host); }
