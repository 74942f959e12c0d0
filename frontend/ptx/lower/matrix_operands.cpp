// The operands of mma, wmma and wgmma: PTX ISA 9.7.14 and 9.7.15.
#include <algorithm>

#include <utility>
#include "frontend/ptx/constant.h"
#include "frontend/ptx/lower/instruction.h"

namespace softwarp::ptx {

using ir::Element;

// wmma's inputs of .f16 always have eight registers, which repeat the first `count`.
void InstructionLowering::add_fragment(std::vector<ir::Operand>& to, const Expression& written,
                                       Element element, unsigned count, bool is_dest, bool is_wmma_input) {
  const std::vector<ir::Operand> registers =
      vector_operand(written,
                     element == Element::F64   ? ir::Type::F64
                     : element == Element::F32 ? ir::Type::F32
                                               : ir::Type::B32,
                     is_wmma_input && element == Element::F16 ? 8 : count, is_dest);
  to.insert(to.end(), registers.begin(), is_dest ? registers.end() : registers.begin() + count);
}

// d, a, b, c, metadata, selector
void InstructionLowering::lower_product(ir::Instruction product, const InstructionSyntax& syntax) {
  const std::span<const Expression> operands = syntax.operands;
  const ir::MatrixForm& form = product.matrix;
  if (form.is_warpgroup()) {
    read_warpgroup_operands(product, operands);
  } else {
    const bool is_wmma = syntax.spelling.starts_with("wmma");
    const size_t unscaled = form.is_sparse ? 6 : 4;
    require(operands.size() == unscaled + (form.scales == 0 ? 0 : 4));
    add_fragment(product.dests, operands[0], form.d, form.accumulator_registers(form.d), true);
    add_fragment(product.sources, operands[1], form.a, form.a_sources(), false, is_wmma);
    add_fragment(product.sources, operands[2], form.b, form.b_sources(), false, is_wmma);
    add_fragment(product.sources, operands[3], form.c, form.accumulator_registers(form.c), false);
    for (const Expression& written : operands.subspan(4, unscaled - 4))
      product.sources.push_back(operand(written, ir::Type::U32, false));
  }
  if (form.is_sparse) {
    const ir::Operand& selector = product.sources.end()[form.is_warpgroup() ? -2 : -1];
    const unsigned lanes_read = form.a_pieces() * (ir::bits_of(form.a) < 16 ? 2 : 1);
    require(selector.is(ir::Operand::Kind::Immediate) && selector.value < ir::kLanesPerRow / lanes_read,
            "its sparsity selector is out of range");
  }
  for (size_t i = operands.size() - 4; form.scales != 0 && i < operands.size(); i += 2) {
    product.sources.push_back(vector_operand(operands[i], ir::Type::B32, 1, false)[0]);
    for (const ir::Operand& selector : vector_operand(operands[i + 1], ir::Type::U16, 2, false))
      product.sources.push_back(selector);
  }
  // D is written tile by tile, so a source that it overwrites too early needs a copy.
  const size_t first_of_c = form.a_sources() + form.b_sources();
  for (size_t i = form.a_sources(); i < product.sources.size(); ++i) {
    ir::Operand& source = product.sources[i];
    const auto dest = std::ranges::find_if(product.dests, [&](const ir::Operand& each) {
      return each.is(ir::Operand::Kind::Register) && source.is(each.kind) && each.index == source.index;
    });
    if (dest == product.dests.end() || (form.c == form.d && first_of_c + (dest - product.dests.begin()) == i))
      continue;
    const ir::Operand copy = function_.new_register(source.type);
    append({{ir::Opcode::Mov, source.type}, {}, {copy}, {std::exchange(source, copy)}}, true);
  }
  append(std::move(product), false);
}

// d, a, b, metadata, selector, whether to add, the signs of a and b, and whether each is transposed
void InstructionLowering::read_warpgroup_operands(ir::Instruction& wgmma,
                                                  std::span<const Expression> operands) {
  ir::MatrixForm& form = wgmma.matrix;
  require(form.n >= 8 && form.n <= 256 && form.n % 8 == 0, "n must be a multiple of 8, up to 256");
  require(operands.size() > 1);
  form.a_is_shared = operands[1].kind != Expression::Kind::Braces;
  const size_t values = form.is_sparse ? 6 : 4;
  const size_t signs = ir::is_float(form.a) ? 2 : 0;
  const size_t transpositions = ir::bits_of(form.a) == 16 ? 1 + form.a_is_shared : 0;
  require(operands.size() == values + signs + transpositions);

  add_fragment(wgmma.dests, operands[0], form.d, form.accumulator_registers(form.d), true);
  if (form.a_is_shared) {
    wgmma.sources.push_back(operand(operands[1], ir::Type::U64, false));
  } else {
    add_fragment(wgmma.sources, operands[1], form.a, form.a_sources(), false);
  }
  wgmma.sources.push_back(operand(operands[2], ir::Type::U64, false));
  add_fragment(wgmma.sources, operands[0], form.c, wgmma.dests.size(), false);
  for (size_t i = 3; i < values; ++i)
    wgmma.sources.push_back(operand(operands[i], i + 1 == values ? ir::Type::Pred : ir::Type::U32, false));

  const auto is = [&](const Expression& written, int64_t wanted, int64_t otherwise) {
    const auto value = static_cast<int64_t>(evaluate(written).bits);
    require(value == wanted || value == otherwise, "a sign is 1 or -1, and a transposition 0 or 1");
    return value == wanted;
  };
  for (const Expression& sign : operands.subspan(values, signs)) form.negates ^= is(sign, -1, 1);
  if (transpositions == 2) form.is_row_major[0] = is(operands[values + signs], 0, 1);
  if (transpositions != 0) form.is_row_major[1] = is(operands.back(), 1, 0);
}

// registers, [address], stride; or for a store, with the address first
void InstructionLowering::read_fragment_operands(ir::Instruction& transfer,
                                                 std::span<const Expression> operands) {
  using enum ir::MatrixPart;
  const ir::MatrixForm& form = transfer.matrix;
  const bool loads = transfer.opcode == ir::Opcode::FragmentLoad;
  require(operands.size() == 2 || operands.size() == 3);
  read_address(transfer, operands[loads ? 1 : 0]);
  unsigned count = form.accumulator_registers(form.d);
  if (form.part != Accumulator) count = form.part == A ? form.a_sources() : form.b_sources();
  add_fragment(loads ? transfer.dests : transfer.sources, operands[loads ? 0 : 1], form.d, count, loads,
               form.part != Accumulator);
  const unsigned rows = form.part == B ? form.k : form.m;
  const unsigned columns = form.part == A ? form.k : form.n;
  transfer.sources.push_back(
      operands.size() == 3 ? operand(operands[2], ir::Type::U32, false)
                           : ir::Operand::immediate(form.is_row_major[0] ? columns : rows, ir::Type::U32));
}

}  // namespace softwarp::ptx
