#include "sim/tools/check/memory/undefined.h"

#include "sim/engine/interpreter/memory/addresses.h"

namespace softwarp::check {
namespace {

using engine::LaneMask;
using engine::Slot;

uint64_t all_bits_of(ir::Type type) { return type == ir::Type::Pred ? 1 : low_bits(8 * ir::size_of(type)); }
uint64_t local_key(unsigned lane, uint32_t offset) { return (uint64_t{offset / 8} * engine::kLanes) + lane; }

// Which bits of one lane's result are undefined. Where a rule is missing, one undefined bit spoils them all.
class Rule {
 public:
  static constexpr size_t kMostSources = 4;

  Rule(const engine::Warp& warp, const engine::Op& op, unsigned lane) : warp_(warp), op_(op), lane_(lane) {}

  std::array<uint64_t, kMostSources> undefined{};  // of the sources

  uint64_t result(size_t dest) const {
    const ir::Instruction& instruction = *op_.instruction;
    const auto [a, b, c, d] = undefined;
    const unsigned width = 8 * ir::size_of(instruction.type);
    switch (instruction.opcode) {
      using enum ir::Opcode;
      case Mov:
      case Not:
      case Xor: return a | b;
      case And: return (a | b) & (a | value(0)) & (b | value(1));
      case Or: return (a | b) & (a | ~value(0)) & (b | ~value(1));
      case Lop3: return a | b | c;
      case Selp: return c != 0 ? kAll : undefined[value(2) != 0 ? 0 : 1];
      case Add:
      case Sub: return carried(a | b);
      case MulLo:
      case MulWide: return product();
      case MadLo:
      case MadWide: return product() | carried(c);
      case Shl: return b != 0 ? kAll : value(1) < width ? a << value(1) : 0;
      case Shr: return b != 0 ? kAll : static_cast<uint64_t>(shifted_right(a, instruction.type, value(1)));
      case Bfe: return (b | c) != 0 ? kAll : field(a, value(1) & 0xff, value(2) & 0xff);
      case Bfi: {
        const uint64_t position = std::min<uint64_t>(value(2) & 0xff, 63);
        const uint64_t field = low_bits(value(3) & 0xff) << position;
        return (c | d) != 0 ? kAll : (a << position & field) | (b & ~field);
      }
      case Prmt:
        return c != 0 || !(instruction.modifiers == ir::Modifiers{}) ? kAll : permuted(a | b << 32, value(2));
      case Pack: {
        const size_t part = width / instruction.sources.size();
        return a | b << part | (instruction.sources.size() == 4 ? c << 2 * part | d << 3 * part : 0);
      }
      case Unpack: return a >> dest * (width / instruction.dests.size());
      case Cvt:
        if (ir::is_float(instruction.type) || ir::is_float(instruction.second_type) ||
            instruction.has(ir::Modifier::Sat))
          return kAll;
        return shifted_right(a, instruction.second_type, 0);
      case CvtPair:
        return (a != 0 ? low_bits(width / 2) << width / 2 : 0) | (b != 0 ? low_bits(width / 2) : 0);
      case Setp: {
        const bool differ_anyway = ((value(0) ^ value(1)) & ~(a | b) & all_bits_of(instruction.type)) != 0;
        return instruction.has(ir::Modifier::Eq, ir::Modifier::Ne) && !ir::is_float(instruction.type) &&
                       differ_anyway
                   ? 0
                   : kAll;
      }
      default: break;
    }
    if (instruction.type != ir::Type::F16x2 && instruction.type != ir::Type::BF16x2) return kAll;
    const uint64_t any = a | b | c;
    return ((any & 0xffff) != 0 ? 0xffff : 0) | (any >> 16 != 0 ? 0xffff0000 : 0);
  }

 private:
  static constexpr uint64_t kAll = ~uint64_t{0};

  static uint64_t carried(uint64_t bits) { return bits | -bits; }
  static int64_t shifted_right(uint64_t bits, ir::Type type, uint64_t amount) {
    const unsigned width = 8 * ir::size_of(type);
    if (!ir::is_signed(type)) return static_cast<int64_t>(amount < width ? bits >> amount : 0);
    return static_cast<int64_t>(bits << (64 - width)) >> std::min<uint64_t>(64 - width + amount, 63);
  }
  uint64_t field(uint64_t bits, uint64_t position, uint64_t length) const {
    const uint64_t taken = position < 64 ? bits >> position & low_bits(length) : 0;
    return ir::is_signed(op_.instruction->type) ? carried(taken) : taken;
  }
  static uint64_t permuted(uint64_t bits, uint64_t selectors) {
    uint64_t result = 0;
    for (unsigned byte = 0; byte < 4; ++byte, selectors >>= 4) {
      const uint64_t taken = bits >> 8 * (selectors & 7) & 0xff;
      result |= ((selectors & 8) != 0 ? (taken >> 7) * 0xff : taken) << 8 * byte;
    }
    return result;
  }
  uint64_t product() const {
    const auto is_zero = [&](size_t source) { return undefined[source] == 0 && value(source) == 0; };
    return is_zero(0) || is_zero(1) ? 0 : carried(undefined[0] | undefined[1]);
  }

  uint64_t value(size_t source) const {
    const ir::Type type = op_.instruction->sources[source].type;
    switch (ir::class_of(type)) {
      case ir::RegisterClass::Predicate:
        return engine::source_value<bool>(warp_, &op_, source, lane_) ? 1 : 0;
      case ir::RegisterClass::Narrow:
        return engine::source_value(warp_, &op_, source, lane_) & all_bits_of(type);
      default: return engine::source_value<uint64_t>(warp_, &op_, source, lane_);
    }
  }

  const engine::Warp& warp_;
  const engine::Op& op_;
  unsigned lane_;
};

}  // namespace

uint64_t bits_of_bytes(uint64_t bytes) {
  uint64_t bits = 0;
  for (const unsigned byte : SetBits(bytes & 0xff)) bits |= uint64_t{0xff} << 8 * byte;
  return bits;
}

uint64_t bytes_of_bits(uint64_t bits) {
  uint64_t bytes = 0;
  for (unsigned byte = 0; bits != 0; ++byte, bits >>= 8) bytes |= uint64_t{(bits & 0xff) != 0} << byte;
  return bytes;
}

void UndefinedValues::enter_kernel(const engine::Warp& warp) {
  for (const auto [slot, use] : std::exchange(unset_, {})) {
    for (const unsigned lane : SetBits(warp.present()))
      set(slot, lane,
          {~uint64_t{0}, {use, 0, static_cast<uint16_t>(warp.index()), static_cast<uint16_t>(lane)}});
  }
}

void UndefinedValues::reset(std::span<const UnsetRegister> unset) {
  unset_ = unset;
  if (rows_in_use_ == 0 && local_.empty()) return;
  for (auto& [frame, registers] : frames_) std::ranges::fill(registers.masks, 0);
  rows_in_use_ = 0;
  local_.clear();
}

bool UndefinedValues::reset_unless_in(const engine::Warp& warp, std::span<const uint32_t> live) {
  if (is_clean()) return true;
  const engine::Frame& frame = warp.frame();
  if (has_local() || !unset_.empty() || frame.caller || !warp.waiting_paths().empty()) return false;
  enter(frame);
  if (std::ranges::any_of(live, [&](uint32_t reg) {
        return (lanes(frame.routine->registers.slots[reg]) & warp.active()) != 0;
      }))
    return false;
  reset();
  return true;
}

void UndefinedValues::switch_to(const engine::Frame& frame) {
  frame_ = &frame;
  registers_ = &frames_[frame_];
}

Undefined UndefinedValues::get(Slot slot, unsigned lane) const {
  return (lanes(slot) >> lane & 1) != 0 ? registers_->rows.at(slot)[lane] : Undefined{};
}

void UndefinedValues::set(Slot slot, unsigned lane, const Undefined& value) {
  if (value.bits == 0 || slot == engine::RegisterLayout::kSink) return define(slot, 1U << lane);
  if (slot / 4 >= registers_->masks.size()) registers_->masks.resize((slot / 4) + 1);
  LaneMask& mask = registers_->masks[slot / 4];
  rows_in_use_ += mask == 0 ? 1 : 0;
  mask |= 1U << lane;
  registers_->rows[slot][lane] = value;
}

void UndefinedValues::define(Slot slot, LaneMask which) {
  if ((lanes(slot) & which) == 0) return;
  LaneMask& mask = registers_->masks[slot / 4];
  mask &= ~which;
  if (mask == 0) --rows_in_use_;
}

void UndefinedValues::define_results(const engine::Op& op, LaneMask which) {
  for (const Slot slot : std::span(op.all_slots, op.instruction->dests.size())) define(slot, which);
}

void UndefinedValues::define_frame(LaneMask which) {
  for (const auto& [slot, row] : registers_->rows) define(slot, which);
}

void UndefinedValues::compute(const engine::Warp& warp, const engine::Op& op, LaneMask which) {
  const ir::Instruction& instruction = *op.instruction;
  const std::span sources(op.all_slots + instruction.dests.size(), instruction.sources.size());
  LaneMask affected = 0;
  for (const Slot slot : sources) affected |= lanes(slot) & which;
  define_results(op, which & ~affected);
  for (const unsigned lane : SetBits(affected)) {
    Rule rule(warp, op, lane);
    Origin origin;
    for (size_t i = 0; i < sources.size(); ++i) {
      const Undefined source = get(sources[i], lane);
      const uint64_t bits = source.bits & all_bits_of(instruction.sources[i].type);
      rule.undefined[std::min(i, Rule::kMostSources - 1)] |= bits;
      const bool is_passed_over = instruction.opcode == ir::Opcode::Selp && i < 2 &&
                                  engine::source_value<bool>(warp, &op, 2, lane) != (i == 0);
      if (bits != 0 && !is_passed_over) origin = source.origin;
    }
    for (size_t i = 0; i < instruction.dests.size(); ++i)
      set(op.all_slots[i], lane,
          {origin.op ? rule.result(i) & all_bits_of(instruction.dests[i].type) : 0, origin});
  }
}

Undefined UndefinedValues::load_local(unsigned lane, uint32_t offset, unsigned bytes) const {
  const auto found = local_.find(local_key(lane, offset));
  if (found == local_.end()) return {};
  return {found->second.bits >> 8 * (offset % 8) & low_bits(8 * bytes), found->second.origin};
}

void UndefinedValues::store_local(unsigned lane, uint32_t offset, unsigned bytes, const Undefined& value) {
  const uint64_t key = local_key(lane, offset);
  const uint64_t bits = value.bits & low_bits(8 * bytes);
  if (bits == 0 && !local_.contains(key)) return;
  Undefined& held = local_[key];
  held.bits = (held.bits & ~(low_bits(8 * bytes) << 8 * (offset % 8))) | bits << 8 * (offset % 8);
  if (bits != 0) held.origin = value.origin;
  if (held.bits == 0) local_.erase(key);
}

}  // namespace softwarp::check
