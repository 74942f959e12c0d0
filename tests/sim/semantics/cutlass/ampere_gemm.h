// CUTLASS's multistage product for sm_80, with its default tiles for each type.
#pragma once

#include <cutlass/gemm/device/gemm.h>

using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
template <int kM, int kN, int kK>
using Tile = cutlass::gemm::GemmShape<kM, kN, kK>;

template <class Element, class LayoutA, class LayoutB, class Sum, int kPerWord = 4 / sizeof(Element)>
using AmpereGemm = cutlass::gemm::device::Gemm<
    Element, LayoutA, Element, LayoutB, Sum, RowMajor, Sum, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, Tile<128, 128, 16 * kPerWord>, Tile<64, 64, 16 * kPerWord>,
    Tile<16, 8, 8 * kPerWord>, cutlass::epilogue::thread::LinearCombination<Sum, 4>>;
