// Products with mma, ldmatrix and cp.async.
#include "ampere_gemm.h"
#include "gemm_check.h"

namespace {

template <class Element, class LayoutA, class LayoutB, class Sum>
void test(const char* name, double tolerance) {
  // Leading dimensions have to be multiples of 16 bytes. None of these fills its last tile.
  for (const Problem size : {Problem{16, 16, 16}, Problem{208, 144, 176}, Problem{48, 272, 560}}) {
    const Matrix<Element, LayoutA> a(size.m, size.k, 1);
    const Matrix<Element, LayoutB> b(size.k, size.n, 2);
    const Matrix<Sum, RowMajor> c(size.m, size.n, 3);
    Matrix<Sum, RowMajor> d(size.m, size.n, 4);
    AmpereGemm<Element, LayoutA, LayoutB, Sum> gemm;
    EQ(gemm({{size.m, size.n, size.k},
             {a.data(), a.stride()},
             {b.data(), b.stride()},
             {c.data(), c.stride()},
             {d.data(), d.stride()},
             {kAlpha, kBeta}}),
       cutlass::Status::kSuccess);
    expect_product(name, size, a, b, c, d, tolerance);
  }
}

}  // namespace

int main() {
  test<cutlass::half_t, RowMajor, ColumnMajor, float>("f16", 1e-6);
  test<cutlass::bfloat16_t, ColumnMajor, RowMajor, float>("transposed bf16", 1e-6);
  test<float, RowMajor, ColumnMajor, float>("tf32", 0x1p-10);
  test<int8_t, RowMajor, ColumnMajor, int32_t>("int8", 0);
  return ok();
}
