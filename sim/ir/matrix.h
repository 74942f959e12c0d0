// The shapes and element types of matrix instructions, and where their operands stand: PTX ISA 9.7.14 and
// 9.7.15.
//
// All of the manual's fragment layouts but one are made of the same *piece*: one register of each lane, which
// holds 8 rows of A or 8 columns of B. Four neighbouring lanes share a row, and each has consecutive
// elements. Accumulators come in *tiles* of 8 by 8, of which each lane has two neighbouring elements.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "support/enums.h"

namespace softwarp::ir {

// E2M3 and E3M2 take a byte, and so does PaddedE2M1.
// clang-format off
enum class Element : uint8_t {
  None, B1, U4, S4, U8, S8, S32, E4M3, E5M2, F16, BF16, TF32, F32, F64, E2M1, E2M3, E3M2, UE8M0, UE4M3, PaddedE2M1,
};
// clang-format on

inline constexpr auto kElementBits =
    std::to_array<uint8_t>({32, 1, 4, 4, 8, 8, 32, 8, 8, 16, 16, 32, 32, 64, 4, 8, 8, 8, 8, 8});

constexpr unsigned bits_of(Element element) { return kElementBits[static_cast<size_t>(element)]; }

constexpr bool is_float(Element element) {
  return !is_one_of(element, {Element::None, Element::B1, Element::U4, Element::S4, Element::U8, Element::S8,
                              Element::S32});
}
constexpr unsigned register_bits_of(Element element) { return std::max(bits_of(element), 32U); }
constexpr unsigned elements_per_register(Element element) {
  return register_bits_of(element) >> std::countr_zero(bits_of(element));
}
constexpr unsigned registers_per_tile(Element accumulator) { return accumulator == Element::F16 ? 1 : 2; }

constexpr unsigned kPieceRows = 8;
constexpr unsigned kLanesPerRow = 4;
constexpr unsigned kWarpsPerGroup = 4;

enum class MatrixPart : uint8_t { A, B, Accumulator };

// A product's destinations are D. Its sources are A, B and C; for a sparse A, the metadata and the selector;
// for wgmma, whether C counts; and with scales, the word, byte and lane for A's and then for B's. An operand
// in shared memory is one source, its descriptor.
struct MatrixForm {
  uint16_t m = 0, n = 0, k = 0;
  Element a = Element::None, b = Element::None, c = Element::None, d = Element::None;
  std::array<bool, 2> is_row_major = {true, false};  // of A and B; wmma.load and wmma.store use the first
  MatrixPart part = MatrixPart::A;                   // that one of those moves; its type stands in all four
  bool is_sparse = false;
  bool a_is_shared = false;
  bool negates = false;
  Element scale = Element::None;
  uint8_t scales = 0;  // along k

  bool is_warpgroup() const { return m == 64; }
  // The exception among the layouts: each group of eight lanes has a product of its own.
  bool is_four_products() const { return k == 4 && a == Element::F16; }
  unsigned rows_per_warp() const { return is_warpgroup() ? m / kWarpsPerGroup : m; }
  unsigned row_blocks() const { return rows_per_warp() / kPieceRows; }
  unsigned column_blocks() const { return n / kPieceRows; }
  unsigned stored_k() const { return is_sparse ? k / 2 : k; }
  // Along k.
  unsigned pieces_in(unsigned elements) const {
    return elements * std::min(bits_of(a), 32U) / (kLanesPerRow * 32);
  }
  unsigned a_pieces() const { return pieces_in(stored_k()); }
  unsigned b_pieces() const { return pieces_in(k); }

  unsigned a_sources() const { return is_four_products() ? 2 : a_is_shared ? 1 : row_blocks() * a_pieces(); }
  unsigned b_sources() const {
    return is_four_products() ? 2 : is_warpgroup() ? 1 : column_blocks() * b_pieces();
  }
  unsigned accumulator_registers(Element type) const {
    return (is_four_products() ? 4 : row_blocks() * column_blocks()) * registers_per_tile(type);
  }
  // A goes through k for 16 rows at a time, and B for 8 columns.
  unsigned a_register(unsigned row_block, unsigned piece) const {
    return m == 8 ? piece : (2 * ((row_block / 2 * a_pieces()) + piece)) + (row_block % 2);
  }
  unsigned tile_number(unsigned row_block, unsigned column_block) const {
    return (column_block * row_blocks()) + row_block;
  }
  // Of one warp, without those that sparsity saves.
  uint64_t multiply_adds() const { return (is_four_products() ? 4U : 1U) * rows_per_warp() * n * stored_k(); }

  bool operator==(const MatrixForm&) const = default;
};

// From the words of a spelling that the opcode table has accepted, the mnemonic first.
MatrixForm matrix_form_of(std::span<const std::string_view> words);

}  // namespace softwarp::ir
