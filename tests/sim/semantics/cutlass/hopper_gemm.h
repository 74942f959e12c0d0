// CUTLASS's warp-specialised product for sm_90a: TMA with multicast, mbarrier pipelines and wgmma.
#pragma once

// The builder of epilogues needs this one first.
#include <cutlass/gemm/collective/collective_builder.hpp>
//
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/util/packed_stride.hpp>

#include "gemm_check.h"

using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <class Stride>
Stride packed(int rows, int columns) {
  return cutlass::make_cute_packed_stride(Stride{}, {rows, columns, 1});
}

template <class Element, class LayoutA, class LayoutB, class Result, class Tile, class Cluster,
          class Schedule, class EpilogueSchedule>
struct HopperGemm {
  static constexpr int kAlignment = 16 / sizeof(Element), kResultAlignment = 16 / sizeof(Result);
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, Result, RowMajor, kResultAlignment,
      Result, RowMajor, kResultAlignment, EpilogueSchedule>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, LayoutA, kAlignment, Element, LayoutB,
      kAlignment, float, Tile, Cluster,
      cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
      Schedule>::CollectiveOp;
  using Kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

  static void launch(Problem size, const Element* a, const Element* b, const Result* c, Result* d) {
    const auto stride = packed<typename Kernel::StrideC>(size.m, size.n);
    const typename Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                             {size.m, size.n, size.k},
                                             {a, packed<typename Kernel::StrideA>(size.m, size.k), b,
                                              packed<typename Kernel::StrideB>(size.n, size.k)},
                                             {{kAlpha, kBeta}, c, stride, d, stride}};
    EQ(Gemm::can_implement(arguments), cutlass::Status::kSuccess);
    EQ(Gemm::get_workspace_size(arguments), 0);
    EQ(Gemm()(arguments), cutlass::Status::kSuccess);
  }

  static void test(const char* name, double tolerance) {
    // None of these fills its last tile, and the last goes several times around the pipeline's stages.
    for (const Problem size : {Problem{16, 16, 16}, Problem{400, 272, 176}, Problem{144, 80, 2000}}) {
      const Matrix<Element, LayoutA> a(size.m, size.k, 1);
      const Matrix<Element, LayoutB> b(size.k, size.n, 2);
      const Matrix<Result, RowMajor> c(size.m, size.n, 3);
      Matrix<Result, RowMajor> d(size.m, size.n, 4);
      launch(size, a.data(), b.data(), c.data(), d.data());
      expect_product(name, size, a, b, c, d, tolerance);
    }
  }
};

template <int... kSizes>
using Sizes = cute::Shape<cute::Int<kSizes>...>;

template <class Element, class LayoutA, class LayoutB, class Result>
using CooperativeGemm = HopperGemm<Element, LayoutA, LayoutB, Result, Sizes<128, 128, 128 / sizeof(Element)>,
                                   Sizes<2, 1, 1>, cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                                   cutlass::epilogue::TmaWarpSpecializedCooperative>;
