#include "sim/engine/jit/plan/uniformity.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "support/bits.h"

namespace softwarp::jit {
namespace {

using ir::Opcode;
using ir::Special;

// Larger steps are those of a hash, which wraps around all the time.
constexpr int64_t kLargestWidenedStep = 1 << 24;

template <class Pattern>
Uniformity affine(unsigned bits, unsigned width, unsigned known, Pattern pattern) {
  if (width == 0) return Uniformity::varying();
  Uniformity uniformity{Uniformity::Kind::Affine, static_cast<uint8_t>(bits),
                        static_cast<uint8_t>(known >= bits ? kLanes : width),
                        static_cast<uint8_t>(std::min(known, bits))};
  for (unsigned lane = 0; lane < kLanes; ++lane) uniformity.pattern[lane] = pattern(lane) & low_bits(bits);
  return uniformity;
}

unsigned zeros_in_pattern(const Uniformity& uniformity) {
  uint64_t any = 0;
  for (const uint64_t value : uniformity.pattern) any |= value;
  return std::countr_zero(any);
}

unsigned trailing_zeros(const Uniformity& uniformity) {
  return std::min<unsigned>(uniformity.known, zeros_in_pattern(uniformity));
}

template <class Combine>
Uniformity sum(const Uniformity& a, const Uniformity& b, Combine combine) {
  if (!a.is_affine() || !b.is_affine()) return Uniformity::varying();
  return affine(a.bits, std::min(a.width, b.width), std::min(a.known, b.known),
                [&](unsigned lane) { return combine(a.pattern[lane], b.pattern[lane]); });
}

Uniformity product(const Uniformity& a, const Uniformity& b) {
  if (!a.is_affine() || !b.is_affine()) return Uniformity::varying();
  if (a.is_constant() && !b.is_constant()) return product(b, a);
  if (b.is_constant()) {
    const unsigned width = a.is_constant() ? kLanes : std::min<unsigned>(a.width, b.flat_width());
    return affine(a.bits, width, a.known + zeros_in_pattern(b),
                  [&](unsigned lane) { return a.pattern[lane] * b.pattern[lane]; });
  }
  return affine(a.bits, std::min(a.flat_width(), b.flat_width()), trailing_zeros(a) + trailing_zeros(b),
                [](unsigned) { return uint64_t{0}; });
}

// The known low bits go by the patterns, and the rest by groups.
template <class Logic>
Uniformity bitwise(const Uniformity& a, const Uniformity& b, Logic logic) {
  const unsigned known = std::min(a.known, b.known);
  return affine(a.bits, std::min(a.flat_width(known), b.flat_width(known)), known,
                [&](unsigned lane) { return logic(a.pattern[lane], b.pattern[lane]) & low_bits(known); });
}

Uniformity masked(const Uniformity& a, const Uniformity& b) {
  const auto keeps_known_bits = [](const Uniformity& mask, const Uniformity& other) {
    return mask.is_constant() && std::ranges::max(mask.pattern) <= low_bits(other.known);
  };
  if (!keeps_known_bits(a, b) && !keeps_known_bits(b, a)) return bitwise(a, b, std::bit_and<>{});
  return affine(a.bits, kLanes, a.bits, [&](unsigned lane) { return a.pattern[lane] & b.pattern[lane]; });
}

uint64_t extended(const Uniformity& uniformity, unsigned lane, bool is_signed) {
  return uniformity.bits == 64 ? uniformity.pattern[lane]
                               : extend_bits(uniformity.pattern[lane], uniformity.bits, is_signed);
}

Uniformity shifted_right(const Uniformity& a, unsigned amount, bool is_signed) {
  if (a.is_constant()) {
    return affine(a.bits, kLanes, a.bits, [&](unsigned lane) -> uint64_t {
      return is_signed ? static_cast<int64_t>(extended(a, lane, true)) >> amount : a.pattern[lane] >> amount;
    });
  }
  return affine(a.bits, a.flat_width(a.known), a.known - std::min<unsigned>(a.known, amount),
                [&](unsigned lane) { return (a.pattern[lane] & low_bits(a.known)) >> amount; });
}

Uniformity widened(const Uniformity& a, bool is_signed) {
  if (a.is_constant())
    return affine(64, kLanes, 64, [&](unsigned lane) { return extended(a, lane, is_signed); });
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (std::abs(a.step(lane)) > kLargestWidenedStep) return Uniformity::varying();
  }
  return affine(64, a.width, a.known, [&](unsigned lane) {
    return (a.pattern[a.first_of(lane)] & low_bits(a.known)) + a.step(lane);
  });
}

bool is_word_or_more(ir::Type type) {
  return !ir::is_float(type) && ir::size_of(type) >= 4 && type != ir::Type::U16x2 && type != ir::Type::S16x2;
}

// Nothing if no rule gives the result of this opcode.
std::optional<Uniformity> integer_result(const ir::Instruction& instruction,
                                         std::span<const Uniformity> sources) {
  const Uniformity& a = sources.front();
  const Uniformity& b = sources[std::min<size_t>(1, sources.size() - 1)];
  const bool is_signed = ir::is_signed(instruction.type);
  const bool shifts_evenly = b.is_constant() && b.is_uniform() && b.pattern[0] < a.bits;
  const auto wide_product = [&] { return product(widened(a, is_signed), widened(b, is_signed)); };
  switch (instruction.opcode) {
    case Opcode::Add: return sum(a, b, std::plus<>{});
    case Opcode::Sub: return sum(a, b, std::minus<>{});
    case Opcode::Neg: return sum(Uniformity::constant(a.bits, 0), a, std::minus<>{});
    case Opcode::Not: return sum(Uniformity::constant(a.bits, ~uint64_t{0}), a, std::minus<>{});
    case Opcode::MulLo: return product(a, b);
    case Opcode::MadLo: return sum(product(a, b), sources[2], std::plus<>{});
    case Opcode::MulWide: return wide_product();
    case Opcode::MadWide: return sum(wide_product(), sources[2], std::plus<>{});
    case Opcode::And: return masked(a, b);
    case Opcode::Or: return bitwise(a, b, std::bit_or<>{});
    case Opcode::Xor: return bitwise(a, b, std::bit_xor<>{});
    case Opcode::Shl:
      if (!shifts_evenly) return std::nullopt;
      return product(a, Uniformity::constant(a.bits, uint64_t{1} << b.pattern[0]));
    case Opcode::Shr:
      if (!shifts_evenly) return std::nullopt;
      return shifted_right(a, b.pattern[0], is_signed);
    case Opcode::Cvt:
      if (!is_word_or_more(instruction.second_type)) return std::nullopt;
      if (widened_sources(instruction) != 0) return widened(a, ir::is_signed(instruction.second_type));
      return affine(8 * ir::size_of(instruction.type), a.width, a.known,
                    [&](unsigned lane) { return a.pattern[lane]; });
    default: return std::nullopt;
  }
}

// Threads are numbered along x first, and a warp is a run of them.
Uniformity thread_index(unsigned dimension, unsigned bits, ir::Dim3 block, unsigned warp_size) {
  const std::array sizes = {block.x, block.y, block.z};
  const uint32_t size = sizes[dimension];
  if (size == 1) return Uniformity::constant(bits, 0);
  uint32_t period = 1;  // threads from one value to the next
  for (unsigned lower = 0; lower < dimension; ++lower) period *= sizes[lower];
  const uint32_t cycle = period * size;
  const bool is_outermost = cycle == block.count();
  if (block.count() <= warp_size || (warp_size % cycle == 0)) {
    return affine(bits, kLanes, bits, [&](unsigned lane) -> uint64_t { return lane / period % size; });
  }
  for (unsigned width = kLanes; width >= Uniformity::kNarrowest; width /= 2) {
    const unsigned threads = std::min(width, warp_size);
    if (!std::has_single_bit(threads)) break;
    if (period % threads == 0) return Uniformity::uniform(bits, width);
    if (threads % period == 0 && (is_outermost || cycle % threads == 0)) {
      return affine(bits, width, std::countr_zero(threads / period),
                    [&](unsigned lane) -> uint64_t { return lane % width / period; });
    }
  }
  return Uniformity::varying();
}

}  // namespace

Uniformity Uniformity::uniform(unsigned bits, unsigned width) {
  return affine(bits, width, 0, [](unsigned) { return uint64_t{0}; });
}

Uniformity Uniformity::constant(unsigned bits, uint64_t value) {
  return affine(bits, kLanes, bits, [=](unsigned) { return value; });
}

Uniformity Uniformity::consecutive(unsigned bits, unsigned known) {
  return affine(bits, kLanes, known, [](unsigned lane) -> uint64_t { return lane; });
}

int64_t Uniformity::step(unsigned lane) const {
  const uint64_t difference = pattern[lane] - pattern[first_of(lane)];
  return bits == 64 ? static_cast<int64_t>(difference) : extend_bits(difference, bits, true);
}

std::pair<int64_t, int64_t> Uniformity::steps_of(LaneMask lanes) const {
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  for (const unsigned lane : SetBits(lanes)) {
    lowest = std::min(lowest, step(lane));
    highest = std::max(highest, step(lane));
  }
  return {lowest, highest};
}

unsigned Uniformity::flat_width(unsigned ignored) const {
  if (!is_affine()) return 0;
  unsigned flat = width;
  for (unsigned lane = 1; lane < kLanes; ++lane) {
    if (((pattern[lane] ^ pattern[lane - 1]) & ~low_bits(ignored)) != 0)
      flat = std::min(flat, 1U << std::countr_zero(lane));
  }
  return flat < kNarrowest ? 0 : flat;
}

Uniformity join(const Uniformity& a, const Uniformity& b) {
  if (a.kind == Uniformity::Kind::Unset) return b;
  if (b.kind == Uniformity::Kind::Unset) return a;
  const Uniformity difference = sum(a, b, std::minus<>{});
  return affine(a.bits, difference.flat_width(), trailing_zeros(difference),
                [&](unsigned lane) { return a.pattern[lane]; });
}

Uniformity uniformity_of(Special special, unsigned bits, ir::Dim3 block, unsigned warp_size) {
  const auto by_lane = [&](auto value) { return affine(bits, kLanes, bits, value); };
  const auto below = [](unsigned lane) { return low_bits(lane); };
  switch (special) {
    case Special::TidX:
    case Special::TidY:
    case Special::TidZ: return thread_index(info(special).axis, bits, block, warp_size);
    case Special::NtidX: return Uniformity::constant(bits, block.x);
    case Special::NtidY: return Uniformity::constant(bits, block.y);
    case Special::NtidZ: return Uniformity::constant(bits, block.z);
    case Special::FrameBase:
    case Special::CtaidX:
    case Special::CtaidY:
    case Special::CtaidZ:
    case Special::NctaidX:
    case Special::NctaidY:
    case Special::NctaidZ: return Uniformity::uniform(bits);
    case Special::LaneId: return Uniformity::consecutive(bits, bits);
    case Special::LaneMaskEq: return by_lane([](unsigned lane) { return uint64_t{1} << lane; });
    case Special::LaneMaskLt: return by_lane(below);
    case Special::LaneMaskLe: return by_lane([&](unsigned lane) { return below(lane + 1); });
    case Special::LaneMaskGe: return by_lane([&](unsigned lane) { return below(kLanes) - below(lane); });
    case Special::LaneMaskGt: return by_lane([&](unsigned lane) { return below(kLanes) - below(lane + 1); });
    default: return Uniformity::varying();
  }
}

unsigned widened_sources(const ir::Instruction& instruction) {
  if (instruction.opcode == Opcode::MulWide || instruction.opcode == Opcode::MadWide)
    return ir::size_of(instruction.type) == 4 ? 2 : 0;
  const bool widens = instruction.opcode == Opcode::Cvt && is_word_or_more(instruction.type) &&
                      is_word_or_more(instruction.second_type) &&
                      ir::size_of(instruction.type) > ir::size_of(instruction.second_type);
  return widens ? 1 : 0;
}

Uniformity result_uniformity(const ir::Instruction& instruction, std::span<const Uniformity> sources) {
  if (!std::ranges::all_of(sources, &Uniformity::is_affine)) return Uniformity::varying();
  if (instruction.opcode == Opcode::Mov) return sources[0];
  if (instruction.opcode == Opcode::Selp) {
    const Uniformity either = join(sources[0], sources[1]);
    if (!either.is_affine()) return either;
    return affine(either.bits, std::min(either.width, sources[2].width), either.known,
                  [&](unsigned lane) { return either.pattern[lane]; });
  }
  if (is_word_or_more(instruction.type)) {
    if (const auto uniformity = integer_result(instruction, sources)) return *uniformity;
  }
  unsigned width = kLanes;
  for (const Uniformity& source : sources) width = std::min(width, source.flat_width());
  return Uniformity::uniform(bits_of(ir::class_of(instruction.dests[0].type)), width);
}

}  // namespace softwarp::jit
