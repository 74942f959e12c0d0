// Tiles of 64 by 64 halves in shared memory, filled by cp.async and read by ldmatrix, for blocks of four
// warps.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

constexpr int kTile = 64, kThreads = 128;

__device__ inline int lane() { return static_cast<int>(threadIdx.x) % 32; }
__device__ inline int warp() { return static_cast<int>(threadIdx.x) / 32; }

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int kPending>
__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

// 16 by 16: its four quarters, going down first.
struct Square {
  uint32_t words[4];
};

class __align__(128) Tile {
 public:
  // From a matrix whose rows have `width` elements. What lies outside it becomes zero.
  __device__ void start_loading(const half* matrix, int height, int width, int top, int left) {
    for (int i = static_cast<int>(threadIdx.x) * 8; i < kTile * kTile; i += kThreads * 8) {
      const int row = top + (i / kTile);
      const int column = left + (i % kTile);
      const bool is_inside = row < height && column < width;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address_of(i / kTile, i % kTile)),
                   "l"(matrix + (is_inside ? (row * width) + column : 0)), "r"(is_inside ? 16 : 0)
                   : "memory");
    }
  }

  __device__ Square square(int top, int left) const {
    Square result;
    uint32_t* words = result.words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address_of(top + (lane() % 16), left + (lane() / 16 * 8)))
                 : "memory");
    return result;
  }

  __device__ Square transposed_square(int top, int left) const {
    Square result;
    uint32_t* words = result.words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %2, %1, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address_of(top + (lane() % 16), left + (lane() / 16 * 8)))
                 : "memory");
    return result;
  }

 private:
  // The XOR puts the same 16 bytes of eight neighbouring rows into different banks.
  __device__ uint32_t address_of(int row, int column) const {
    return __cvta_generic_to_shared(&elements_[row][column ^ (row % 8 * 8)]);
  }

  half elements_[kTile][kTile];
};

// 16 by 16. A lane has two neighbours of each quarter, in the order of a Square.
struct Sums {
  float values[8];

  __device__ static int row_of(int i) { return (lane() / 4) + (i / 2 % 2 * 8); }
  __device__ static int column_of(int i) { return (lane() % 4 * 2) + (i % 2) + (i / 4 * 8); }

  // Adds a * transposed(b).
  __device__ void add_product(const Square& a, const Square& b) {
    for (int half_of_b = 0; half_of_b < 2; ++half_of_b) {
      float* d = values + (4 * half_of_b);
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
          "{%0, %1, %2, %3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[half_of_b]),
            "r"(b.words[2 + half_of_b]));
    }
  }
};
