// tex, tld4, txq, suq and istypep: PTX ISA 9.7.10 and 9.7.11.4.
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/texture/texture_access.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/semantics/texture/sampler.h"

namespace softwarp::engine {
namespace {

using memory::Texture;

unsigned channel_of(const Instruction& tld4) {
  if (tld4.has(Modifier::Alpha)) return 3;
  return (tld4.has(Modifier::Green) ? 1 : 0) + (tld4.has(Modifier::Blue) ? 2 : 0);
}

Texel look_up(const Instruction& fetch, const TextureOperands& operands, Sampler& sampler) {
  const auto layer = operands.get<uint32_t>(TextureSource::kLayer);
  const TexelIndex offset = operands.axes<int32_t, int64_t>(TextureSource::kOffsets);
  if (fetch.second_type == Type::S32) {
    const TexelIndex index = operands.axes<int32_t, int64_t>(TextureSource::kCoordinates);
    return sampler.load({index[0] + offset[0], index[1] + offset[1], index[2] + offset[2]}, layer,
                        fetch.has(Modifier::Level) ? operands.get<int32_t>(TextureSource::kDetail) : 0);
  }
  const Lookup lookup{operands.axes<float>(TextureSource::kCoordinates), offset, layer};
  if (fetch.opcode == Opcode::Tld4) return sampler.gather(lookup, channel_of(fetch));
  if (fetch.has(Modifier::Level)) return sampler.sample(lookup, operands.get<float>(TextureSource::kDetail));
  if (!fetch.has(Modifier::Grad)) return sampler.sample(lookup);
  return sampler.sample(lookup, sampler.level_for(lookup, operands.axes<float>(TextureSource::kDetail),
                                                  operands.axes<float>(TextureSource::kDetail + 3)));
}

Texel to_halves(Texel texel, bool packed) {
  for (uint32_t& value : texel) value = Half::narrow(std::bit_cast<float>(value));
  return packed ? Texel{texel[0] | texel[1] << 16, texel[2] | texel[3] << 16} : texel;
}

[[gnu::flatten]] const Op* fetch_texels(const Op* op, Warp& warp, LaneMask lanes) {
  const Instruction& fetch = *op->instruction;
  const unsigned axes = ir::axes_of(fetch);
  const bool as_cube = ir::is_cube(fetch);
  for (const unsigned lane : SetBits(lanes)) {
    const TextureOperands operands(warp, op, lane);
    const Texture& texture = operands.object(TextureUse::Texture);
    // A card would return something of no meaning.
    if (texture.is_buffer && fetch.second_type != Type::S32)
      operands.fail(Fault::Kind::IllegalInstruction,
                    "a texture of plain linear memory can only be read with tex1Dfetch");
    if (as_cube && !texture.is_cube)
      operands.fail(Fault::Kind::IllegalInstruction, "this texture is not a cubemap");

    Sampler sampler(texture, warp.global_memory(), warp.right_to(false), axes, as_cube);
    Texel texel = look_up(fetch, operands, sampler);
    if (sampler.has_missed())
      operands.fail(Fault::Kind::IllegalAddress,
                    "the memory behind this texture has been freed, or this device has no access to it");
    if (fetch.type == Type::F16 || fetch.type == Type::F16x2)
      texel = to_halves(texel, fetch.type == Type::F16x2);
    for (unsigned i = 0; i < texel.size(); ++i) write_lane(warp, op->slots[i], lane, texel[i]);
  }
  write_predicate(warp, op->slots[4], lanes,
                  kAllLanes);  // no array here is sparse, so every texel is resident
  return op + 1;
}

uint32_t attribute_of(const Instruction& query, const Texture& texture, uint32_t level) {
  // In PTX's own numbering, by memory::AddressMode.
  constexpr std::array<uint32_t, 4> kAddressModes = {0, 3, 1, 4};
  const auto address_mode = [&](unsigned axis) {
    return kAddressModes[static_cast<size_t>(texture.sampler.address_modes[axis])];
  };
  const auto [width, height, depth] = texture.levels[std::min(level, texture.level_count - 1)].size;
  if (query.has(Modifier::Width)) return width;
  if (query.has(Modifier::Height)) return height;
  if (query.has(Modifier::Depth)) return texture.is_layered || texture.is_cube ? 1 : depth;
  if (query.has(Modifier::ArraySize) && texture.is_layered)
    return texture.is_cube ? depth / Texture::kCubeFaces : depth;
  if (query.has(Modifier::MipmapLevels) && texture.is_mipmapped) return texture.level_count;
  if (query.has(Modifier::NormalizedCoords)) return texture.sampler.normalized_coordinates ? 1 : 0;
  if (query.has(Modifier::FilterMode)) return texture.sampler.filters ? 1 : 0;
  if (query.has(Modifier::AddressMode0)) return address_mode(0);
  if (query.has(Modifier::AddressMode1)) return address_mode(1);
  if (query.has(Modifier::AddressMode2)) return address_mode(2);
  return 0;  // it has no layers, levels or samples, and a surface is never linear memory
}

const Op* query(const Op* op, Warp& warp, LaneMask lanes) {
  const TextureUse use = op->instruction->opcode == Opcode::Txq ? TextureUse::Texture : TextureUse::Surface;
  for (const unsigned lane : SetBits(lanes)) {
    const TextureOperands operands(warp, op, lane);
    write_lane(warp, op->slots[0], lane,
               attribute_of(*op->instruction, operands.object(use), operands.get<uint32_t>(1)));
  }
  return op + 1;
}

const Op* test_type(const Op* op, Warp& warp, LaneMask lanes) {
  const Instruction& istypep = *op->instruction;
  const TextureUse use = istypep.has(Modifier::TexRef) ? TextureUse::Texture : TextureUse::Surface;
  for (const unsigned lane : SetBits(lanes)) {
    write_lane(warp, op->slots[0], lane,
               istypep.has(Modifier::TexRef, Modifier::SurfRef) && TextureOperands(warp, op, lane).find(use));
  }
  return op + 1;
}

}  // namespace

HANDLER(Tex) { return fetch_texels; }
HANDLER(Tld4) { return fetch_texels; }
HANDLER(Txq) { return query; }
HANDLER(Suq) { return query; }
HANDLER(Istypep) { return test_type; }

}  // namespace softwarp::engine
