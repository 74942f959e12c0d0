#include "sim/tools/debug/values.h"

#include <cmath>
#include <cstring>

#include "sim/engine/interpreter/memory/spaces.h"
#include "sim/semantics/arithmetic/conversion.h"
#include "support/text.h"

namespace softwarp::debug {
namespace {

using ir::Type;

unsigned width_of(Type type) { return type == Type::Pred ? 1 : std::min(8 * ir::size_of(type), 64U); }

// PTX's plain bits are mostly signed numbers, or if they are wide, addresses.
int64_t integer_of(uint64_t bits, Type type) {
  return width_of(type) == 64 ? static_cast<int64_t>(bits)
                              : extend_bits(bits, width_of(type), ir::is_signed(type) || type == Type::B32);
}

double real_of(uint64_t bits, Type type) {
  if (width_of(type) == 64) return std::bit_cast<double>(bits);
  if (width_of(type) == 16)
    bits = semantics::convert_bits({ir::Opcode::Cvt, Type::F32, type == Type::BF16 ? type : Type::F16}, bits);
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

std::string show(uint64_t bits, Type type, char format) {
  const unsigned width = width_of(type);
  bits &= low_bits(width);
  if (format == 0 && ir::is_float(type)) format = 'f';
  if (format == 0 && type == Type::B64) format = 'x';
  switch (format) {
    case 'x': return text("{:#x}", bits);
    case 't': return text("{:b}", bits);
    case 'd': return text("{}", integer_of(bits, width == 1 ? type : ir::integer_type(width / 8, true)));
    case 'f':
      if (width == 64) return text("{}", real_of(bits, type));
      if (width >= 16) return text("{}", static_cast<float>(real_of(bits, type)));
      break;
    default: break;
  }
  return format == 'u' || type == Type::U64 ? text("{}", bits) : text("{}", integer_of(bits, type));
}

}  // namespace

Value Value::uniform(uint64_t bits, Type type, Type pointee) {
  Value value{.type = type, .pointee = pointee};
  value.bits.fill(bits);
  return value;
}

int64_t Value::integer(unsigned lane) const {
  return ir::is_float(type) ? std::llround(std::trunc(real(lane))) : integer_of(bits[lane], type);
}

double Value::real(unsigned lane) const {
  return ir::is_float(type) ? real_of(bits[lane], type) : static_cast<double>(integer_of(bits[lane], type));
}

std::optional<uint64_t> Viewpoint::read(unsigned in_lane, uint64_t address, Type type) const {
  const unsigned size = ir::size_of(type);
  uint64_t bits = 0;
  if (ir::space_of(address) != ir::Space::Local)
    return engine::read_generic(warp, in_lane, address, &bits, size) ? std::optional(bits) : std::nullopt;
  if ((address % ir::kWindowSize) + size > frame.local_end) return std::nullopt;
  warp.local_memory().read(in_lane, address % ir::kWindowSize, &bits, size);
  return bits;
}

std::string show_memory(const Viewpoint& view, uint64_t address, Type type, uint64_t count, char format) {
  constexpr uint64_t kMostElements = 1 << 16;
  if (count - 1 >= kMostElements) refuse(text("a count must be from 1 to {}", kMostElements));
  std::vector<std::string> elements;
  for (; elements.size() < count; address += ir::size_of(type)) {
    const std::optional<uint64_t> bits = view.read(view.lane, address, type);
    if (!bits) refuse(text("cannot read memory at {:#x}", address));
    elements.push_back(show(*bits, type, format));
  }
  return count == 1 ? elements[0] : text("{{{}}}", join(elements, ", "));
}

std::string show_across_lanes(const Value& value, const Viewpoint& view, char format) {
  if (value.addresses && (value.count != 1 || (value.valid >> view.lane & 1) == 0))
    return show_memory(view, (*value.addresses)[view.lane], value.type, value.count, format);
  if ((value.valid >> view.lane & 1) == 0) refuse("it has no value in this lane");
  const std::string own = show(value.bits[view.lane], value.type, format);
  std::vector<std::string> all;
  bool is_uniform = true;
  for (const unsigned lane : SetBits(view.warp.present())) {
    const std::string each =
        (value.valid >> lane & 1) != 0 ? show(value.bits[lane], value.type, format) : "-";
    is_uniform &= each == own;
    all.push_back((view.lanes >> lane & 1) != 0 || each == "-" ? each : text("[{}]", each));
  }
  return is_uniform ? own : text("{} in lane {}, of {{{}}}", own, view.lane, join(all, ", "));
}

}  // namespace softwarp::debug
