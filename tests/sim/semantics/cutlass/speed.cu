// Times a 1024-cubed product of halves through CUTLASS, and one of floats through OpenBLAS.
#include <cblas.h>

#include "../../../../benchmarks/best_time.h"
#include "ampere_gemm.h"
#include "gemm_check.h"

namespace {

constexpr int kSize = 1024;

}  // namespace

int main() {
  const Matrix<cutlass::half_t, RowMajor> a(kSize, kSize, 1);
  const Matrix<cutlass::half_t, ColumnMajor> b(kSize, kSize, 2);
  Matrix<float, RowMajor> d(kSize, kSize, 3);
  const double ours = best_time([&] {
    AmpereGemm<cutlass::half_t, RowMajor, ColumnMajor, float> gemm;
    EQ(gemm({{kSize, kSize, kSize},
             {a.data(), kSize},
             {b.data(), kSize},
             {d.data(), kSize},
             {d.data(), kSize}}),
       cutlass::Status::kSuccess);
    CK(cudaDeviceSynchronize());
  });

  std::vector<float> left, right, product(kSize * kSize);
  for (int i = 0; i < kSize * kSize; ++i) {
    left.push_back(static_cast<float>(a.at(i / kSize, i % kSize)));
    right.push_back(static_cast<float>(b.at(i / kSize, i % kSize)));
  }
  const double native = best_time([&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, 1, left.data(), kSize,
                right.data(), kSize, 0, product.data(), kSize);
  });

  d.fetch();
  for (int i = 0; i < kSize * kSize; ++i)
    EQ_AT(i, std::abs(d.at(i / kSize, i % kSize) - product[i]) < 1e-3, true);
  std::printf("CUTLASS %.1f ms, OpenBLAS (%s, %d threads) %.1f ms: %.1f times\n", 1e3 * ours,
              openblas_get_corename(), openblas_get_num_threads(), 1e3 * native, ours / native);
}
