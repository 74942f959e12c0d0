// mma, mma.sp, wmma.mma and wgmma.mma_async: PTX ISA 9.7.14 and 9.7.15.
#include <cstring>
#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/sync/waits.h"
#include "sim/engine/interpreter/tensor/aligned_sums.h"
#include "sim/engine/interpreter/tensor/four_products.h"
#include "sim/engine/interpreter/tensor/layouts.h"
#include "sim/engine/interpreter/tensor/sparsity.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"

namespace softwarp::engine {
namespace {

using ir::Element;
using ir::kLanesPerRow;
using ir::MatrixForm;

// ptxas widens the first two of every four FP8 elements for one instruction, and the others for a second.
template <class Value>
void split_into_passes(Panel<Value>& panel, unsigned depth) {
  std::array<TileRow<Value>, kLargestGroup> before;
  std::copy_n(panel.begin(), depth, before.begin());
  for (unsigned k = 0; k < depth; ++k) panel[(k % 4 / 2 * depth / 2) + (k / 4 * 2) + (k % 2)] = before[k];
}

template <class Arithmetic, unsigned kRowsInVector = 1>
class Product {
 public:
  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    if (lanes != kAllLanes) return await_whole_warp(op, warp, lanes);
    Product(op, warp).compute();
    return op + 1;
  }

 private:
  using Word = typename Arithmetic::Word;
  using Value = typename Arithmetic::Value;
  static constexpr unsigned kMostRowBlocks = 4;
  static constexpr bool kAligns = std::is_same_v<Arithmetic, FloatProducts>;

  struct PlainPanel {
    alignas(64) Panel<Value> values;
  };
  using Operand = std::conditional_t<kAligns, FloatPanel, PlainPanel>;

  Product(const Op* op, Warp& warp)
      : op_(op),
        warp_(warp),
        form_(op->instruction->matrix),
        rule_(kAligns ? sum_rule(form_, *warp.block().launch().device) : SumRule{}),
        sources_(op->all_slots + op->instruction->dests.size()),
        per_piece_(kLanesPerRow * (form_.a == Element::B1 ? 1 : ir::elements_per_register(form_.a))),
        a_pieces_(form_.a_pieces()),
        b_pieces_(form_.is_sparse ? 2 * a_pieces_ : a_pieces_) {}

  void compute() const {
    const unsigned row_blocks = form_.row_blocks();
    const unsigned depth = a_pieces_ * per_piece_;
    const Slot* b_slots = sources_ + form_.a_sources();
    const Slot* c_slots = b_slots + form_.b_sources();
    const bool adds =
        !form_.is_warpgroup() || source_value<bool>(warp_, op_, op_->instruction->sources.size() - 1, 0);
    std::array<Operand, kMostRowBlocks> a;
    std::array<Panel<uint8_t>, 2> positions;
    for (unsigned block = 0; block < row_blocks; ++block) {
      read_a(block, a[block].values);
      prepare(a[block], depth, rule_.least_a, rule_.widens);
      if constexpr (kAligns) AlignedSums<kRowsInVector>::pair_exponents(a[block], depth);
      if (form_.is_sparse) read_metadata(warp_, op_, block, positions[block]);
      if (form_.is_sparse && rule_.widens) split_into_passes(positions[block], depth);
    }
    for (unsigned column_block = 0; column_block < form_.column_blocks(); ++column_block) {
      Operand b;
      read_b(b_slots, column_block, b.values);
      prepare(b, b_pieces_ * per_piece_, rule_.least_b, rule_.widens && !form_.is_sparse);
      for (unsigned block = 0; block < row_blocks; ++block) {
        const unsigned tile = form_.tile_number(block, column_block);
        const Slot* c = adds ? c_slots + (tile * ir::registers_per_tile(form_.c)) : nullptr;
        alignas(64) Tile<Value> sums;
        start_sums(rule_.widens ? nullptr : c, sums);
        if (form_.is_sparse) {
          add_products(sums, a[block], b, depth,
                       [&](unsigned k, unsigned row) { return positions[block][k][row]; });
        } else {
          add_products(sums, a[block], b, depth, [](unsigned k, unsigned) { return k; });
        }
        if (rule_.widens) add_rounding_to_nearest(c, sums);
        finish_sums(c, sums, op_->all_slots + (tile * ir::registers_per_tile(form_.d)));
      }
    }
  }

  static void prepare(Operand& operand, unsigned depth, int least_exponent, bool has_passes) {
    if constexpr (kAligns) {
      if (has_passes) split_into_passes(operand.values, depth);
      AlignedSums<kRowsInVector>::find_exponents(operand, depth, least_exponent);
    }
  }

  void add_products(Tile<Value>& sums, const Operand& a, const Operand& b, unsigned depth,
                    auto row_of_b) const {
    if constexpr (kAligns) {
      AlignedSums<kRowsInVector>(rule_).add(sums, a, b, depth, row_of_b);
    } else {
      accumulate<Arithmetic>(sums, a.values, b.values, depth, row_of_b);
    }
  }

  // Halves are rounded again when they are written. A float has bits enough for that to change nothing.
  void add_rounding_to_nearest(const Slot* c, Tile<Value>& sums) const {
    if constexpr (kAligns) {
      alignas(64) Tile<Value> addends;
      start_sums(c, addends);
      for (unsigned i = 0; i < sums.size(); ++i) sums[i] += addends[i];
    }
  }

  void read_a(unsigned block, Panel<Value>& panel) const {
    for (unsigned piece = 0; piece < a_pieces_; ++piece) {
      alignas(64) Row<Word> fetched;
      const Word* words = form_.a_is_shared
                              ? fetch(shared_a_of(warp_, op_), first_row_block(warp_) + block, piece, fetched)
                              : warp_.source<Word>(sources_[form_.a_register(block, piece)]);
      Arithmetic::spread(form_.a, words, &panel[piece * per_piece_]);
    }
    for (unsigned k = 0; form_.negates && k < a_pieces_ * per_piece_; ++k) {
      for (Value& value : panel[k]) value = -value;
    }
  }

  void read_b(const Slot* slots, unsigned block, Panel<Value>& panel) const {
    for (unsigned piece = 0; piece < b_pieces_; ++piece) {
      alignas(64) Row<Word> fetched;
      const Word* words = form_.is_warpgroup() ? fetch(shared_b_of(warp_, op_), block, piece, fetched)
                                               : warp_.source<Word>(slots[(block * b_pieces_) + piece]);
      Arithmetic::spread(form_.b, words, &panel[piece * per_piece_]);
    }
  }

  const Word* fetch(const SharedMatrix& matrix, unsigned block, unsigned piece, Row<Word>& words) const {
    alignas(64) std::array<std::array<std::byte, kPieceRowBytes>, kTileSide> rows;
    for (unsigned row = 0; row < kTileSide; ++row) {
      std::memcpy(
          &rows[row],
          Reach{warp_, op_, 0}.shared<false>(matrix.row_address(block, piece, row), kPieceRowBytes, 1),
          kPieceRowBytes);
    }
    if (matrix.is_transposed()) {
      transpose_piece(&rows, &words);
    } else {
      std::memcpy(&words, &rows, sizeof rows);
    }
    return words.data();
  }

  // Integers take in C at the end, since only that sum may overflow.
  void start_sums(const Slot* c, Tile<Value>& sums) const {
    if (!c || std::is_integral_v<Value>) return sums.fill(0);
    const auto interleave = [&](auto value) {
      for_all_lanes([&](unsigned lane) {
        sums[2 * lane] = value(lane, 0);
        sums[(2 * lane) + 1] = value(lane, 1);
      });
    };
    if (std::is_same_v<Value, float> && form_.c == Element::F16) {
      const auto* pairs = warp_.source<uint32_t>(c[0]);
      return interleave(
          [&](unsigned lane, unsigned i) { return widen_small_float<5, 10>(pairs[lane] >> (16 * i)); });
    }
    const std::array rows = {warp_.source<Value>(c[0]), warp_.source<Value>(c[1])};
    interleave([&](unsigned lane, unsigned i) { return rows[i][lane]; });
  }

  void finish_sums(const Slot* c, const Tile<Value>& sums, const Slot* d) const {
    if constexpr (std::is_integral_v<Value>) {
      const bool saturates = op_->instruction->has(Modifier::SatFinite);
      for (unsigned i = 0; i < 2; ++i) {
        alignas(64) static constexpr Row<Value> kZeros{};
        const Value* start = c ? warp_.source<Value>(c[i]) : kZeros.data();
        write_row(warp_, d[i], kAllLanes, [&](unsigned lane) {
          const int64_t sum = int64_t{start[lane]} + sums[(2 * lane) + i];
          return static_cast<Value>(saturates ? saturate_to_bits(sum, 32, true) : sum);
        });
      }
    } else if (std::is_same_v<Value, float> && form_.d == Element::F16) {
      write_row(warp_, d[0], kAllLanes, [&](unsigned lane) {
        return Half::narrow(sums[2 * lane]) | Half::narrow(sums[(2 * lane) + 1]) << 16;
      });
    } else {
      const std::array rows = {warp_.dest<Value>(d[0]), warp_.dest<Value>(d[1])};
      for_all_lanes([&](unsigned lane) {
        rows[0][lane] = canonical(sums[2 * lane]);
        rows[1][lane] = canonical(sums[(2 * lane) + 1]);
      });
    }
  }

  const Op* op_;
  Warp& warp_;
  const MatrixForm form_;
  const SumRule rule_;
  const Slot* sources_;
  unsigned per_piece_;  // a panel's rows
  unsigned a_pieces_, b_pieces_;
};

Handler select_product(const ir::Instruction& instruction, SimdLevel simd) {
  const MatrixForm& form = instruction.matrix;
  if (form.is_four_products()) return multiply_four;
  if (form.a == Element::F64) return compiled_for<Product<DoubleProducts>>(simd);
  if (ir::is_float(form.a) && simd == SimdLevel::Avx512) return compiled::avx512<Product<FloatProducts, 2>>;
  if (ir::is_float(form.a)) return compiled_for<Product<FloatProducts>>(simd);
  if (form.a != Element::B1) return compiled_for<Product<IntegerProducts>>(simd);
  return instruction.has(Modifier::Xor) ? compiled_for<Product<BitProducts<true>>>(simd)
                                        : compiled_for<Product<BitProducts<false>>>(simd);
}

}  // namespace

HANDLER(Mma) { return select_product(instruction, simd); }
HANDLER(Wgmma) { return select_product(instruction, simd); }

}  // namespace softwarp::engine
