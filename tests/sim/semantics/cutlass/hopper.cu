// Warp-specialised products in clusters of two.
#include "hopper_gemm.h"

int main() {
  CooperativeGemm<cutlass::half_t, RowMajor, ColumnMajor, float>::test("f16", 1e-6);
  CooperativeGemm<cutlass::half_t, RowMajor, ColumnMajor, cutlass::half_t>::test("f16 through stmatrix",
                                                                                 1e-3);
  CooperativeGemm<cutlass::float_e4m3_t, RowMajor, ColumnMajor, float>::test("fp8", 1e-3);
  return ok();
}
