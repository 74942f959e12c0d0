// A matrix product with wmma. A block has a tile of 64 by 64, and each of its four warps a quarter of that.
#include <mma.h>

#include "matmul_half.h"

namespace wmma = nvcuda::wmma;

constexpr int kTile = 64, kSide = 16, kThreads = 128;
constexpr int kPitch = kTile + 8;  // 16 bytes more move each row to other banks

__device__ void load_tile(half* tile, const half* corner, int n) {
  for (int i = static_cast<int>(threadIdx.x) * 8; i < kTile * kTile; i += kThreads * 8) {
    *reinterpret_cast<uint4*>(tile + (i / kTile * kPitch) + (i % kTile)) =
        *reinterpret_cast<const uint4*>(corner + (i / kTile * n) + (i % kTile));
  }
}

__global__ void matmul_wmma(int n, const half* a, const half* b, float* c) {
  __shared__ __align__(32) half a_tile[kTile * kPitch];
  __shared__ __align__(32) half b_tile[kTile * kPitch];
  const int warp = static_cast<int>(threadIdx.x) / 32;
  const int top = static_cast<int>(blockIdx.y) * kTile;
  const int left = static_cast<int>(blockIdx.x) * kTile;
  const int own_top = warp / 2 * 2 * kSide;
  const int own_left = warp % 2 * 2 * kSide;
  wmma::fragment<wmma::accumulator, kSide, kSide, kSide, float> sums[2][2];
  for (int i = 0; i < 4; ++i) wmma::fill_fragment(sums[i / 2][i % 2], 0);
  for (int start = 0; start < n; start += kTile) {
    load_tile(a_tile, a + (top * n) + start, n);
    load_tile(b_tile, b + (left * n) + start, n);
    __syncthreads();
    for (int k = 0; k < kTile; k += kSide) {
      wmma::fragment<wmma::matrix_a, kSide, kSide, kSide, half, wmma::row_major> rows[2];
      wmma::fragment<wmma::matrix_b, kSide, kSide, kSide, half, wmma::col_major> columns[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(rows[i], a_tile + ((own_top + (i * kSide)) * kPitch) + k, kPitch);
        wmma::load_matrix_sync(columns[i], b_tile + ((own_left + (i * kSide)) * kPitch) + k, kPitch);
      }
      for (int i = 0; i < 4; ++i)
        wmma::mma_sync(sums[i / 2][i % 2], rows[i / 2], columns[i % 2], sums[i / 2][i % 2]);
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    wmma::store_matrix_sync(c + ((top + own_top + (i / 2 * kSide)) * n) + left + own_left + (i % 2 * kSide),
                            sums[i / 2][i % 2], n, wmma::mem_row_major);
  }
}

static void launch(int n, const half* a, const half* b, float* c) {
  matmul_wmma<<<dim3(n / kTile, n / kTile), kThreads>>>(n, a, b, c);
}

int main(int argc, char** argv) {
  return run_half_matmul(Benchmark("matmul_wmma", argc, argv), kTile, launch);
}
