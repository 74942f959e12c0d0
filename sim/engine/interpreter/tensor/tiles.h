// The arithmetic of tensor cores, on tiles of 8 by 8. One row of a tile is one of the host's vectors.
#pragma once

#include <cmath>

#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {

constexpr unsigned kTileSide = ir::kPieceRows;
constexpr unsigned kDeepestProduct = 128;

template <class Value>
using TileRow = std::array<Value, kTileSide>;
template <class Value>
using Tile = std::array<Value, kTileSide * kTileSide>;
// Eight rows of A or columns of B, by k.
template <class Value>
using Panel = std::array<TileRow<Value>, kDeepestProduct>;

// Reads the low bits. Every value of these formats is a float, and so is every product of two.
template <int kExponentBits, int kFractionBits, bool kHasInfinity = true>
float widen_small_float(uint32_t bits) {
  constexpr uint32_t kSign = 1U << (kExponentBits + kFractionBits);
  constexpr uint32_t kBias = (1U << (kExponentBits - 1)) - 1;
  constexpr uint32_t kFirstSpecial = kHasInfinity ? kSign - (1U << kFractionBits) : kSign - 1;
  const uint32_t magnitude = bits & (kSign - 1);
  // With the exponent one too high, a subnormal reads as the least normal plus its own value.
  const bool is_subnormal = magnitude < (1U << kFractionBits);
  const uint32_t moved = (magnitude << (23 - kFractionBits)) + ((127 - kBias + (is_subnormal ? 1 : 0)) << 23);
  const float finite =
      std::bit_cast<float>(moved) - (is_subnormal ? std::bit_cast<float>((128 - kBias) << 23) : 0);
  const uint32_t special = magnitude >= kFirstSpecial ? 0x7f800000 : 0;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(finite) | special |
                              ((bits & kSign) << (31 - kExponentBits - kFractionBits)));
}

// Writes the panel's rows for one piece. `widen` gets each element in the low bits of a word.
template <unsigned kPerWord, class Word, class Value, class Widen>
void spread_piece(const Word* piece, TileRow<Value>* rows, Widen widen) {
  alignas(64) Row<Word> by_lane_in_row;
  for (unsigned row = 0; row < kTileSide; ++row) {
    for (unsigned lane = 0; lane < ir::kLanesPerRow; ++lane)
      by_lane_in_row[(lane * kTileSide) + row] = piece[(row * ir::kLanesPerRow) + lane];
  }
#pragma GCC unroll 2
  for (unsigned element = 0; element < kPerWord; ++element) {
    alignas(64) std::array<TileRow<Value>, ir::kLanesPerRow> values;
    auto* all = reinterpret_cast<Value*>(values.data());
    for_all_lanes(
        [&](unsigned i) { all[i] = widen(by_lane_in_row[i] >> (element * kBitsOf<Word> / kPerWord)); });
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < ir::kLanesPerRow; ++lane) rows[(lane * kPerWord) + element] = values[lane];
  }
}

// Each arithmetic says how its pieces become values, and how a sum takes in a pair of those. For floats,
// aligned_sums.h does that.

struct FloatProducts {
  using Word = uint32_t;
  using Value = float;

  static void spread(ir::Element element, const Word* piece, TileRow<Value>* rows) {
    switch (element) {
      case ir::Element::F16:
        return spread_piece<2>(piece, rows, [](Word x) { return widen_small_float<5, 10>(x); });
      case ir::Element::E5M2:
        return spread_piece<4>(piece, rows, [](Word x) { return widen_small_float<5, 2>(x); });
      case ir::Element::E4M3:
        return spread_piece<4>(piece, rows, [](Word x) { return widen_small_float<4, 3, false>(x); });
      case ir::Element::BF16:
        return spread_piece<2>(piece, rows, [](Word x) { return std::bit_cast<float>(x << 16); });
      default:
        return spread_piece<1>(piece, rows, [](Word x) { return std::bit_cast<float>(x >> 13 << 13); });
    }
  }
};

struct DoubleProducts {
  using Word = uint64_t;
  using Value = double;

  static void spread(ir::Element /*element*/, const Word* piece, TileRow<Value>* rows) {
    spread_piece<1>(piece, rows, [](Word x) { return std::bit_cast<double>(x); });
  }
  static Value add(Value sum, Value a, Value b) { return std::fma(a, b, sum); }
};

struct IntegerProducts {
  using Word = uint32_t;
  using Value = int32_t;

  static void spread(ir::Element element, const Word* piece, TileRow<Value>* rows) {
    const unsigned unused = 32 - ir::bits_of(element);
    const Value kept =
        element == ir::Element::S4 || element == ir::Element::S8 ? -1 : static_cast<Value>(~0U >> unused);
    const auto widen = [=](Word x) { return (static_cast<Value>(x << unused) >> unused) & kept; };
    unused == 24 ? spread_piece<4>(piece, rows, widen) : spread_piece<8>(piece, rows, widen);
  }
  static Value add(Value sum, Value a, Value b) { return sum + (a * b); }
};

// A value is 32 elements.
template <bool kXor>
struct BitProducts {
  using Word = uint32_t;
  using Value = int32_t;

  static void spread(ir::Element /*element*/, const Word* piece, TileRow<Value>* rows) {
    spread_piece<1>(piece, rows, [](Word x) { return static_cast<Value>(x); });
  }
  static Value add(Value sum, Value a, Value b) { return sum + std::popcount<Word>(kXor ? a ^ b : a & b); }
};

// Adds the products in the order of k. row_of_b(k, row) is the row of B that meets a[k][row].
template <class Arithmetic, class Value, class RowOfB>
void accumulate(Tile<Value>& tile, const Panel<Value>& a, const Panel<Value>& b, unsigned depth,
                RowOfB row_of_b) {
  for (unsigned k = 0; k < depth; ++k) {
    for (unsigned row = 0; row < kTileSide; ++row) {
      Value* sums = &tile[row * kTileSide];
      const Value left = a[k][row];
      const TileRow<Value>& right = b[row_of_b(k, row)];
#pragma GCC ivdep
#pragma GCC unroll 1
      for (unsigned column = 0; column < kTileSide; ++column)
        sums[column] = Arithmetic::add(sums[column], left, right[column]);
    }
  }
}

}  // namespace softwarp::engine
