// Reads a texture as the CUDA C++ Programming Guide's "Texture Fetching" describes.
#pragma once

#include <array>
#include <cstdint>

#include "sim/memory/address_space.h"
#include "sim/memory/texture.h"

namespace softwarp::semantics {

// Four floats or four integers, as the texture's format has it.
using Texel = std::array<uint32_t, 4>;
using Point = std::array<float, 3>;
using TexelIndex = std::array<int64_t, 3>;

// Where to look. For a cubemap the point is a direction.
struct Lookup {
  Point point = {};
  TexelIndex offset = {};
  uint32_t layer = 0;
};

class Sampler {
 public:
  // `axes` and `as_cube` are the instruction's view of the texture.
  Sampler(const memory::Texture& texture, const memory::AddressSpace& memory, memory::Rights right,
          unsigned axes, bool as_cube)
      : texture_(texture),
        state_(texture.sampler),
        memory_(memory),
        right_(right),
        axes_(as_cube ? 2 : axes),
        as_cube_(as_cube) {}

  Texel sample(const Lookup& lookup) { return sample_level(lookup, 0); }
  Texel sample(const Lookup& lookup, float level);
  float level_for(const Lookup& lookup, const Point& x_gradient, const Point& y_gradient) const;
  // One channel of the four texels that filtering would blend.
  Texel gather(const Lookup& lookup, unsigned channel);
  // With integer coordinates there is no filtering, and zero outside.
  Texel load(TexelIndex index, uint32_t layer, int64_t level);

  // Whether some texel lay in memory that its device may not read.
  bool has_missed() const { return has_missed_; }

 private:
  // The texel at or before a point, and the weights of the next ones.
  struct Footprint {
    TexelIndex first = {};
    Point weights = {};
  };

  // With the number of axes known, the loops over them unroll and the coordinates stay in registers.
  template <unsigned kAxes>
  Footprint footprint(const Lookup& lookup, const memory::ImageLevel& level, bool filters) const;
  template <unsigned kAxes>
  Texel filter(const Lookup& lookup, const memory::ImageLevel& level);
  template <unsigned kAxes>
  Texel texel_at(const memory::ImageLevel& level, const TexelIndex& index);
  Texel sample_level(const Lookup& lookup, unsigned index);
  Texel addressed(const memory::ImageLevel& level, TexelIndex index);
  Texel across_edge(const memory::ImageLevel& level, const TexelIndex& index);
  Texel read(const memory::ImageLevel& level, const TexelIndex& index);
  uint32_t decode(const std::byte* texel, unsigned channel) const;

  const memory::Texture& texture_;
  const memory::SamplerState& state_;
  const memory::AddressSpace& memory_;
  memory::Rights right_;
  unsigned axes_;
  bool as_cube_;
  bool has_missed_ = false;
};

}  // namespace softwarp::semantics
