#include "sim/semantics/arithmetic/video.h"

#include "sim/ir/operands/video.h"

#include <cstdlib>

namespace softwarp::semantics {
namespace {

using ir::VideoField;

bool compare(const Instruction& vset, int64_t a, int64_t b) {
  if (a == b) return vset.has(Modifier::Eq, Modifier::Le, Modifier::Ge);
  return a < b ? vset.has(Modifier::Ne, Modifier::Lt, Modifier::Le)
               : vset.has(Modifier::Ne, Modifier::Gt, Modifier::Ge);
}

int64_t primary(const Instruction& video, int64_t a, int64_t b) {
  constexpr unsigned kIntermediateBits = 34;
  const int64_t shift = video.has(Modifier::Clamp) ? std::min<int64_t>(b, 32) : b & 31;
  switch (video.opcode) {
    case Opcode::VAdd: return a + b;
    case Opcode::VSub: return a - b;
    case Opcode::VAbsDiff: return std::abs(a - b);
    case Opcode::VMin: return std::min(a, b);
    case Opcode::VMax: return std::max(a, b);
    case Opcode::VAvrg: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Opcode::VShl: return extend_bits(a << shift, kIntermediateBits, true);
    case Opcode::VShr: return a >> shift;
    default: return compare(video, a, b) ? 1 : 0;
  }
}

int64_t saturated(const Instruction& video, int64_t value, unsigned width) {
  return video.has(Modifier::Sat) ? saturate_to_bits(value, width, ir::is_signed(video.type)) : value;
}

int64_t extract(uint32_t bits, VideoField field, Type type) {
  return extend_bits(bits >> field.first_bit, field.width, ir::is_signed(type));
}

uint32_t merge(uint32_t into, int64_t value, unsigned first_bit, unsigned width) {
  const uint64_t mask = low_bits(width) << first_bit;
  return (into & ~mask) | (value << first_bit & mask);
}

uint32_t scalar(const Instruction& video, int64_t a, int64_t b, uint32_t c, VideoField to) {
  const int64_t value = saturated(video, primary(video, a, b), to.width);
  const int64_t other = extract(c, {}, video.type);
  if (video.has(Modifier::Add)) return value + other;
  if (video.has(Modifier::Min)) return std::min(value, other);
  return video.has(Modifier::Max) ? std::max(value, other) : merge(c, value, to.first_bit, to.width);
}

uint32_t multiply_add(const Instruction& vmad, __int128_t product, uint32_t c, bool negates_product,
                      bool negates_c) {
  const bool is_signed =
      ir::is_signed(vmad.second_type) || ir::is_signed(vmad.third_type) || negates_product || negates_c;
  __int128_t sum = (negates_product ? ~product : product) + extend_bits(negates_c ? ~c : c, 32, is_signed);
  if (negates_product || negates_c || vmad.has(Modifier::PlusOne)) ++sum;
  if (vmad.has(Modifier::Shr7, Modifier::Shr15)) sum >>= vmad.has(Modifier::Shr7) ? 7 : 15;
  if (!vmad.has(Modifier::Sat)) return static_cast<uint32_t>(sum);
  return static_cast<uint32_t>(
      std::clamp<__int128_t>(sum, is_signed ? INT32_MIN : 0, is_signed ? INT32_MAX : UINT32_MAX));
}

uint32_t on_fields(const Instruction& video, uint32_t a, uint32_t b, uint32_t c, VideoField to,
                   VideoField from_a, VideoField from_b) {
  const int64_t x = extract(a, from_a, video.second_type);
  const int64_t y = extract(b, from_b, video.third_type);
  if (video.opcode != Opcode::VMad) return scalar(video, x, y, c, to);
  return multiply_add(video, __int128_t{x} * y, c, from_a.negated != from_b.negated, to.negated != 0);
}

uint32_t on_elements(const Instruction& video, uint64_t both, uint32_t c, uint32_t mask, uint32_t from_a,
                     uint32_t from_b) {
  const unsigned width = 32 / video.vector;
  for (const unsigned i : SetBits(mask)) {
    const auto element = [&](uint32_t choices, Type type) {
      const unsigned choice = choices >> (i * ir::kVideoSelectorBits) & low_bits(ir::kVideoSelectorBits);
      return extend_bits(both >> (choice * width), width, ir::is_signed(type));
    };
    const int64_t value = saturated(
        video, primary(video, element(from_a, video.second_type), element(from_b, video.third_type)), width);
    c = video.has(Modifier::Add) ? c + value : merge(c, value, i * width, width);
  }
  return c;
}

}  // namespace

uint32_t compute_video(const Instruction& video, uint32_t a, uint32_t b, uint32_t c, uint32_t to,
                       uint32_t from_a, uint32_t from_b) {
  if (video.vector > 1) return on_elements(video, uint64_t{b} << 32 | a, c, to, from_a, from_b);
  return on_fields(video, a, b, c, std::bit_cast<VideoField>(to), std::bit_cast<VideoField>(from_a),
                   std::bit_cast<VideoField>(from_b));
}

}  // namespace softwarp::semantics
