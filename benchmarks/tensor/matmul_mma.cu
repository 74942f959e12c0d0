// A matrix product with mma, which copies the next two pairs of tiles while it uses one.
#include "matmul_half.h"
#include "mma_tiles.h"

constexpr int kStages = 3;

__global__ void matmul_mma(int n, const half* a, const half* b, float* c) {
  __shared__ Tile a_tiles[kStages];
  __shared__ Tile b_tiles[kStages];
  const int top = static_cast<int>(blockIdx.y) * kTile;
  const int left = static_cast<int>(blockIdx.x) * kTile;
  const int own_top = warp() / 2 * 32;
  const int own_left = warp() % 2 * 32;
  const int steps = (n + kTile - 1) / kTile;
  // Past the end it commits empty groups, so that the waits keep count.
  const auto start_step = [&](int step) {
    if (step < steps) {
      a_tiles[step % kStages].start_loading(a, n, n, top, step * kTile);
      b_tiles[step % kStages].start_loading(b, n, n, left, step * kTile);
    }
    commit_copies();
  };
  for (int step = 0; step < kStages - 1; ++step) start_step(step);

  Sums sums[4] = {};
  for (int step = 0; step < steps; ++step) {
    wait_for_copies<kStages - 2>();
    __syncthreads();
    start_step(step + kStages - 1);
#pragma unroll
    for (int k = 0; k < kTile; k += 16) {
      Square rows[2];
      Square columns[2];
      for (int i = 0; i < 2; ++i) {
        rows[i] = a_tiles[step % kStages].square(own_top + (16 * i), k);
        columns[i] = b_tiles[step % kStages].square(own_left + (16 * i), k);
      }
      for (int i = 0; i < 4; ++i) sums[i].add_product(rows[i / 2], columns[i % 2]);
    }
  }
#pragma unroll
  for (int i = 0; i < 32; i += 2) {
    const int row = top + own_top + (i / 16 * 16) + Sums::row_of(i % 8);
    const int column = left + own_left + (i / 8 % 2 * 16) + Sums::column_of(i % 8);
    const float* pair = &sums[i / 8].values[i % 8];
    if (row < n && column < n) *reinterpret_cast<float2*>(&c[(row * n) + column]) = {pair[0], pair[1]};
  }
}

static void launch(int n, const half* a, const half* b, float* c) {
  matmul_mma<<<dim3(blocks_for(n, kTile), blocks_for(n, kTile)), kThreads>>>(n, a, b, c);
}

int main(int argc, char** argv) { return run_half_matmul(Benchmark("matmul_mma", argc, argv), 8, launch); }
