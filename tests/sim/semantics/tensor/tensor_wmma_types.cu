// wmma load, multiply-accumulate and store for half, bfloat16, tf32 and 8-bit inputs, in several
// shapes and layouts with padded rows. The inputs are small integers, so every result is exact.
#include <cuda_bf16.h>
#include <mma.h>
#include "../../../common/check.h"
using namespace nvcuda::wmma;

constexpr int LD = 32, TILE = LD * LD, STEPS = 2;
template <bool Row>
using Layout = std::conditional_t<Row, row_major, col_major>;
constexpr int at(bool row, int r, int c) { return row ? r * LD + c : c * LD + r; }

// Frag is the fragments' element type, T the type in memory.
template <int M, int N, int K, class Frag, class T, class Acc, bool RowA, bool RowB>
__global__ void multiply(const T* a, const T* b, const Acc* c, Acc* d) {
  fragment<matrix_a, M, N, K, Frag, Layout<RowA>> fa;
  fragment<matrix_b, M, N, K, Frag, Layout<RowB>> fb;
  fragment<accumulator, M, N, K, Acc> acc;
  load_matrix_sync(acc, c, LD, mem_row_major);
  for (int s = 0; s < STEPS; s++) {
    load_matrix_sync(fa, a + s * TILE, LD);
    load_matrix_sync(fb, b + s * TILE, LD);
    if constexpr (std::is_same_v<Frag, precision::tf32>) {
      for (int i = 0; i < fa.num_elements; i++) fa.x[i] = __float_to_tf32(fa.x[i]);
      for (int i = 0; i < fb.num_elements; i++) fb.x[i] = __float_to_tf32(fb.x[i]);
    }
    mma_sync(acc, fa, fb, acc);
  }
  for (int i = 0; i < acc.num_elements; i++) acc.x[i] = acc.x[i] + acc.x[i];
  store_matrix_sync(d, acc, LD, mem_col_major);
}

int small(int i) { return (int)(noise(i) % 9) - 4; }
template <class T>
T* filled(int n, int seed) {
  std::vector<T> v(n);
  for (int i = 0; i < n; i++) v[i] = (T)(float)small(seed + i);
  return to_device(v);
}

template <int M, int N, int K, class Frag, class T, class Acc, bool RowA, bool RowB>
void run(int id) {
  const int A = 0, B = 10000, C = 20000, D = 30000;
  Acc* d = filled<Acc>(TILE, D);
  multiply<M, N, K, Frag, T, Acc, RowA, RowB>
      <<<1, 32>>>(filled<T>(STEPS * TILE, A), filled<T>(STEPS * TILE, B), filled<Acc>(TILE, C), d);
  auto got = to_host(d, TILE);
  for (int r = 0; r < LD; r++)
    for (int c = 0; c < LD; c++) {
      int want = small(D + at(false, r, c));  // the padding keeps its contents
      if (r < M && c < N) {
        want = small(C + at(true, r, c));
        for (int s = 0; s < STEPS; s++)
          for (int k = 0; k < K; k++)
            want += small(A + s * TILE + at(RowA, r, k)) * small(B + s * TILE + at(RowB, k, c));
        want *= 2;
      }
      EQ_AT(id * 10000 + r * 100 + c, bits((float)got[at(false, r, c)] + 0.0f), bits((float)want));
    }
}

int main() {
  run<16, 16, 16, half, half, float, true, false>(1);
  run<32, 8, 16, half, half, float, false, true>(2);
  run<8, 32, 16, half, half, half, true, true>(3);
  run<16, 16, 16, __nv_bfloat16, __nv_bfloat16, float, false, false>(4);
  run<16, 16, 8, precision::tf32, float, float, true, false>(5);
  run<16, 16, 16, signed char, signed char, int, true, false>(6);
  return ok();
}
