// The other ways in which wgmma finds its operands. The sizes of the tiles decide the swizzles.
#include "hopper_gemm.h"

template <class Element, class LayoutA, class LayoutB, class Tile>
using PingPongGemm =
    HopperGemm<Element, LayoutA, LayoutB, cutlass::half_t, Tile, Sizes<1, 2, 1>,
               cutlass::gemm::KernelTmaWarpSpecializedPingpong, cutlass::epilogue::NoSmemWarpSpecialized>;

int main() {
  using cutlass::half_t;
  constexpr double kTolerance = 1e-3;
  PingPongGemm<half_t, ColumnMajor, RowMajor, Sizes<64, 96, 32>>::test("transposed, 128 and 64", kTolerance);
  PingPongGemm<half_t, RowMajor, RowMajor, Sizes<64, 48, 32>>::test("64, and transposed 32", kTolerance);
  PingPongGemm<half_t, RowMajor, RowMajor, Sizes<64, 24, 16>>::test("32, and transposed plain", kTolerance);
  CooperativeGemm<cutlass::tfloat32_t, ColumnMajor, RowMajor, float>::test("tf32 from registers",
                                                                           2 * kTolerance);
  return ok();
}
