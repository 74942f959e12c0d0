// suld, sust and sured: PTX ISA 9.7.11.
#include <cmath>
#include <cstring>

#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/memory/atomic.h"
#include "sim/engine/interpreter/texture/texture_access.h"
#include "sim/semantics/arithmetic/half_formats.h"

namespace softwarp::engine {
namespace {

using memory::TexelFormat;

// Where a lane's `bytes` are, or null if .zero drops the access. Throws Fault.
std::byte* locate(const Instruction& access, const TextureOperands& operands, const memory::Texture& surface,
                  const Warp& warp, int64_t bytes) {
  const memory::ImageLevel& image = surface.levels[0];
  auto [x, y, z] = operands.axes<int32_t, int64_t>(TextureSource::kCoordinates);
  if (ir::is_layered(access)) z = operands.get<uint32_t>(TextureSource::kLayer);
  if (access.has(Modifier::Formatted)) x *= bytes;
  if (x % bytes != 0) {
    operands.fail(Fault::Kind::MisalignedAddress,
                  text("misaligned surface access of {} bytes at x = {}, which counts bytes", bytes, x));
  }

  const int64_t row_bytes = int64_t{image.size[0]} * surface.format.bytes();
  const auto nearest = [](int64_t value, int64_t last) {
    return std::max<int64_t>(std::min(value, last), 0);
  };
  const std::array inside = {nearest(x, ((row_bytes / bytes) - 1) * bytes), nearest(y, image.size[1] - 1),
                             nearest(z, image.size[2] - 1)};
  if (row_bytes < bytes || (inside != std::array{x, y, z} && !access.has(Modifier::Clamp))) {
    if (access.has(Modifier::Zero, Modifier::Clamp)) return nullptr;
    operands.fail(Fault::Kind::IllegalAddress,
                  text("surface access at ({},{},{}), outside its {} bytes by {} by {}", x, y, z, row_bytes,
                       image.size[1], image.size[2]));
  }
  std::byte* host =
      warp.global_memory().translate(image.row(inside[1], inside[2]) + inside[0], bytes, warp.right_to(true));
  if (!host)
    operands.fail(Fault::Kind::IllegalAddress,
                  "the array behind this surface has been freed, or is another device's");
  return host;
}

// One channel of a formatted store.
uint64_t encode(const TexelFormat& format, uint32_t bits) {
  if (format.channel_bytes == 4) return bits;
  const auto real = std::bit_cast<float>(bits);
  if (format.kind == TexelFormat::Kind::Float) return Half::narrow(real);
  const bool is_signed = format.kind == TexelFormat::Kind::Signed;
  const unsigned width = 8 * format.channel_bytes;
  if (!format.is_normalized) return saturate_to_bits(extend_bits(bits, 32, is_signed), width, is_signed);
  const float bounded = std::isnan(real) ? 0 : std::clamp(real, is_signed ? -1.0F : 0.0F, 1.0F);
  return std::lrint(bounded * static_cast<float>(low_bits(is_signed ? width - 1 : width)));
}

template <class T>
const Op* load(const Op* op, Warp& warp, LaneMask lanes) {
  const Instruction& suld = *op->instruction;
  for (const unsigned lane : SetBits(lanes)) {
    const TextureOperands operands(warp, op, lane);
    const std::byte* host =
        locate(suld, operands, operands.object(TextureUse::Surface), warp, suld.vector * sizeof(T));
    for (unsigned i = 0; i < suld.vector; ++i)
      write_lane(warp, op->slots[i], lane, host ? reinterpret_cast<const T*>(host)[i] : T{0});
  }
  return op + 1;
}

template <class T>
const Op* store(const Op* op, Warp& warp, LaneMask lanes) {
  const Instruction& sust = *op->instruction;
  const bool is_formatted = sust.has(Modifier::Formatted);
  for (const unsigned lane : SetBits(lanes)) {
    const TextureOperands operands(warp, op, lane);
    const memory::Texture& surface = operands.object(TextureUse::Surface);
    const unsigned count = is_formatted ? surface.format.channels : sust.vector;
    const unsigned size = is_formatted ? surface.format.channel_bytes : sizeof(T);
    std::byte* host = locate(sust, operands, surface, warp, count * size);
    for (unsigned i = 0; host && i < std::min<unsigned>(count, sust.vector); ++i) {
      const T given = operands.get<T>(TextureSource::kValues + i);
      const uint64_t value = is_formatted ? encode(surface.format, given) : given;
      std::memcpy(host + (i * size), &value, size);
    }
  }
  return op + 1;
}

template <class T>
const Op* reduce(const Op* op, Warp& warp, LaneMask lanes) {
  ir::Operation reduction = *op->instruction;
  for (const unsigned lane : SetBits(lanes)) {
    const TextureOperands operands(warp, op, lane);
    const memory::Texture& surface = operands.object(TextureUse::Surface);
    if (reduction.has(Modifier::Formatted))
      reduction.type = ir::integer_type(sizeof(T), surface.format.kind == TexelFormat::Kind::Signed);
    if (std::byte* host = locate(*op->instruction, operands, surface, warp, sizeof(T)))
      reduce_atomically(reduction, host, operands.get<T>(TextureSource::kValues));
  }
  return op + 1;
}

}  // namespace

HANDLER(Suld) {
  return with_type<uint8_t, uint16_t, uint32_t, uint64_t>(ir::size_of(instruction.type), false,
                                                          []<class T>() -> Handler { return load<T>; });
}

HANDLER(Sust) {
  return with_type<uint8_t, uint16_t, uint32_t, uint64_t>(ir::size_of(instruction.type), false,
                                                          []<class T>() -> Handler { return store<T>; });
}

HANDLER(Sured) {
  return with_raw_bits(instruction.type, []<class T>() -> Handler { return reduce<T>; });
}

}  // namespace softwarp::engine
