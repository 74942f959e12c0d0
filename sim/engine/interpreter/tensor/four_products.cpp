#include "sim/engine/interpreter/tensor/four_products.h"

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/sync/waits.h"
#include "sim/engine/interpreter/tensor/layouts.h"
#include "sim/engine/interpreter/tensor/tiles.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/semantics/tensor/sum_rule.h"

namespace softwarp::engine {
namespace {

using ir::Element;
using Factors = std::array<float, 4>;

// In the order of the ordinary instructions that ptxas puts in its place. The products are exact.
float emulated_sum(const Factors& a, const Factors& b, float c, Element result) {
  const float first_two = (a[0] * b[0]) + (a[1] * b[1]);
  if (result == Element::F16) return (c + first_two) + ((a[2] * b[2]) + (a[3] * b[3]));
  return 0.0F + first_two + (a[2] * b[2]) + (a[3] * b[3]) + c;
}

}  // namespace

const Op* multiply_four(const Op* op, Warp& warp, LaneMask lanes) {
  if (lanes != kAllLanes) return await_whole_warp(op, warp, lanes);
  const ir::MatrixForm& form = op->instruction->matrix;
  const device::Profile& device = *warp.block().launch().device;
  const SumRule rule = sum_rule(form, device);
  const auto half_in = [&](unsigned first_source, unsigned lane, unsigned i) {
    return widen_small_float<5, 10>(source_value(warp, op, first_source + (i / 2), lane) >> (16 * (i % 2)));
  };
  const auto place_of = [](Element accumulator, unsigned lane, unsigned i) {
    const unsigned upper = lane / 16 * 4;
    if (accumulator == Element::F16) return ((upper + (lane % 4)) * kTileSide) + i;
    return ((upper + (lane & 1) + (i & 2)) * kTileSide) + (i & 4) + (lane & 2) + (i & 1);
  };
  std::array<Tile<float>, 4> sums;
  std::array<std::array<Factors, kTileSide>, 2> inputs;
  for (unsigned product = 0; product < sums.size(); ++product) {
    for (const unsigned lane : SetBits(0x000f000fU << (4 * product))) {
      for (unsigned i = 0; i < kTileSide; ++i) {
        const unsigned input = i / 4;
        const bool holds_along_k = form.is_row_major[input] == (input == 0);
        inputs[input][(lane / 16 * 4) + (holds_along_k ? lane % 4 : i % 4)]
              [holds_along_k ? i % 4 : lane % 4] = half_in(0, lane, i);
        sums[product][place_of(form.c, lane, i)] =
            form.c == Element::F16 ? half_in(4, lane, i) : source_value<float>(warp, op, 4 + i, lane);
      }
    }
    for (unsigned i = 0; i < sums[product].size(); ++i) {
      float& sum = sums[product][i];
      const Factors& a = inputs[0][i / kTileSide];
      const Factors& b = inputs[1][i % kTileSide];
      sum = device.tensor_has_m8n8k4 != 0 ? aligned_sum(rule, a, b, sum) : emulated_sum(a, b, sum, form.d);
    }
  }
  for (unsigned reg = 0; reg < op->instruction->dests.size(); ++reg) {
    write_row(warp, op->all_slots[reg], kAllLanes, [&](unsigned lane) {
      const auto sum = [&](unsigned i) { return sums[lane % 16 / 4][place_of(form.d, lane, i)]; };
      return form.d == Element::F16 ? Half::narrow(sum(2 * reg)) | Half::narrow(sum((2 * reg) + 1)) << 16
                                    : std::bit_cast<uint32_t>(canonical(sum(reg)));
    });
  }
  return op + 1;
}

}  // namespace softwarp::engine
