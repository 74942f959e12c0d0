// The operands of texture and surface instructions: PTX ISA 9.7.10 and 9.7.11.
#include "sim/ir/operands/texture.h"

#include "frontend/ptx/lower/instruction.h"

namespace softwarp::ptx {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Operand;
using ir::Type;

// A lone value stands for a tuple of one.
std::span<const Expression> tuple_of(const Expression& written) {
  return written.kind == Expression::Kind::Braces ? written.items : std::span(&written, 1);
}

}  // namespace

// Tuples may be longer than the geometry needs.
void InstructionLowering::read_axes(Instruction& access, std::span<const Expression> values, Type type) {
  const unsigned axes = ir::axes_of(access);
  require(values.size() >= axes && values.size() <= 4);
  for (unsigned axis = 0; axis < 3; ++axis)
    access.sources.push_back(axis < axes ? operand(values[axis], type, false) : Operand::immediate(0, type));
}

// [handle, {layer, x, y}]
void InstructionLowering::read_coordinates(Instruction& access, const Expression& address, Type type) {
  require(address.kind == Expression::Kind::Brackets && address.items.size() >= 2);
  require(address.items.size() == 2, "separate samplers are not supported, since CUDA cannot create one");
  access.sources.push_back(operand(address.items[0], Type::U64, false));
  const std::span<const Expression> values = tuple_of(address.items[1]);
  const bool is_layered = ir::is_layered(access);
  require(!values.empty());
  access.sources.push_back(is_layered ? operand(values[0], Type::U32, false)
                                      : Operand::immediate(0, Type::U32));
  read_axes(access, values.subspan(is_layered ? 1 : 0), type);
}

// d|p, [handle, coordinates], level or gradients, offsets
void InstructionLowering::read_texture_operands(Instruction& fetch, std::span<const Expression> operands) {
  static constexpr std::array<std::string_view, 2> kResults = {"T*", "P?"};
  read_destinations(fetch, kResults, operands);
  fetch.dests.insert(fetch.dests.end() - 1, ir::kFetchResults - fetch.dests.size(), Operand::sink(Type::B32));

  const size_t details = fetch.has(Modifier::Level) + (2 * fetch.has(Modifier::Grad));
  require(operands.size() > details);
  read_coordinates(fetch, operands[0], fetch.second_type);
  const std::span<const Expression> rest = operands.subspan(1 + details);
  require(rest.empty() || (rest.size() == 1 && rest[0].kind == Expression::Kind::Braces),
          "depth comparison is not supported, since CUDA cannot create a depth texture");
  if (rest.empty()) {
    fetch.sources.insert(fetch.sources.end(), 3, Operand::immediate(0, Type::S32));
  } else {
    require(!ir::is_cube(fetch), "a cubemap takes no offsets");
    read_axes(fetch, rest[0].items, Type::S32);
  }
  if (fetch.has(Modifier::Level)) fetch.sources.push_back(operand(operands[1], fetch.second_type, false));
  if (!fetch.has(Modifier::Grad)) return;
  for (const Expression& gradient : operands.subspan(1, 2)) read_axes(fetch, tuple_of(gradient), Type::F32);
}

void InstructionLowering::read_surface_operands(Instruction& access, std::span<const Expression> operands) {
  require(operands.size() == 2);
  const bool loads = access.opcode == ir::Opcode::Suld;
  read_coordinates(access, operands[loads ? 1 : 0], Type::S32);
  const std::vector<Operand> values =
      vector_operand(operands[loads ? 0 : 1], access.type, access.vector, loads);
  std::vector<Operand>& list = loads ? access.dests : access.sources;
  list.insert(list.end(), values.begin(), values.end());
}

}  // namespace softwarp::ptx
