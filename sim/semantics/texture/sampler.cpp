#include "sim/semantics/texture/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sim/semantics/arithmetic/approximations.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "support/bits.h"

namespace softwarp::semantics {
namespace {

using memory::AddressMode;
using memory::ImageLevel;
using memory::TexelFormat;

constexpr int64_t kFaces = memory::Texture::kCubeFaces;

// The faces are +x, -x, +y, -y, +z and -z.
unsigned face_of(const Point& direction) {
  const auto [x, y, z] = direction;
  unsigned axis = std::abs(y) >= std::abs(x) ? 1 : 0;
  if (std::abs(z) >= std::abs(direction[axis])) axis = 2;
  return (2 * axis) + (direction[axis] < 0 ? 1 : 0);
}

// A vector as (s, t, major axis) of a face.
Point onto_face(unsigned face, const Point& vector) {
  const auto [x, y, z] = vector;
  return std::array<Point, kFaces>{
      {{-z, -y, x}, {z, -y, -x}, {x, z, y}, {x, -z, -y}, {x, -y, z}, {-x, -y, -z}}}[face];
}

Point off_face(unsigned face, const Point& vector) {
  const auto [s, t, m] = vector;
  return std::array<Point, kFaces>{
      {{m, -t, -s}, {-m, -t, s}, {s, m, t}, {s, -m, -t}, {s, -t, m}, {-s, -t, -m}}}[face];
}

// From 0 to 1 across the face.
Point position_on(unsigned face, const Point& direction) {
  const auto [s, t, m] = onto_face(face, direction);
  return {((s / m) + 1) / 2, ((t / m) + 1) / 2, 0};
}

// NaN counts as 0.
int64_t floor_of(double value) {
  constexpr double kFar = 0x1p40;
  if (!(std::abs(value) < kFar)) [[unlikely]] {
    return std::isnan(value) ? 0 : static_cast<int64_t>(std::copysign(kFar, value));
  }
  const auto truncated = static_cast<int64_t>(value);
  return truncated - (value < static_cast<double>(truncated) ? 1 : 0);
}

// Weights have eight fractional bits.
constexpr int kWeightBits = 8;
int64_t to_fixed_point(double value) { return floor_of((value * (1 << kWeightBits)) + 0.5); }
float fraction_of(int64_t fixed) {
  return static_cast<float>(fixed & low_bits(kWeightBits)) / (1 << kWeightBits);
}

int64_t modulo(int64_t value, int64_t period) { return ((value % period) + period) % period; }

bool is_inside(int64_t index, uint32_t size) { return static_cast<uint64_t>(index) < size; }

// The weighted sum of some texels of floats. A weight of zero does not let an infinity in.
class Blend {
 public:
  template <class Fetch>
  void add(double weight, Fetch fetch) {
    if (weight == 0) return;
    const Texel texel = fetch();
    for (unsigned i = 0; i < 4; ++i) sums_[i] += weight * std::bit_cast<float>(texel[i]);
  }

  Texel result() const {
    Texel texel;
    for (unsigned i = 0; i < 4; ++i)
      texel[i] = std::bit_cast<uint32_t>(canonical(static_cast<float>(sums_[i])));
    return texel;
  }

 private:
  std::array<double, 4> sums_{};
};

// IEC 61966-2-1.
[[gnu::noinline]] float from_srgb(float value) {
  if (value <= 0.04045F) return value / 12.92F;
  return static_cast<float>(approximate::precise_exp2(2.4 * approximate::log2((value + 0.055) / 1.055)));
}

}  // namespace

uint32_t Sampler::decode(const std::byte* texel, unsigned channel) const {
  const TexelFormat& format = texture_.format;
  if (format.channel_bytes == 4) return reinterpret_cast<const uint32_t*>(texel)[channel];
  const uint32_t bits = format.channel_bytes == 2 ? reinterpret_cast<const uint16_t*>(texel)[channel]
                                                  : static_cast<uint8_t>(texel[channel]);
  if (format.kind == TexelFormat::Kind::Float)
    return std::bit_cast<uint32_t>(canonical(static_cast<float>(Half::widen(bits))));
  const bool is_signed = format.kind == TexelFormat::Kind::Signed;
  const unsigned width = 8 * format.channel_bytes;
  const int64_t number = extend_bits(bits, width, is_signed);
  if (!format.is_normalized) return number;
  const float value = std::max(
      static_cast<float>(number) / static_cast<float>(low_bits(is_signed ? width - 1 : width)), -1.0F);
  return std::bit_cast<uint32_t>(state_.is_srgb && channel < 3 ? from_srgb(value) : value);
}

Texel Sampler::read(const ImageLevel& level, const TexelIndex& index) {
  const unsigned bytes = texture_.format.bytes();
  const std::byte* host =
      memory_.translate(level.row(index[1], index[2]) + (index[0] * bytes), bytes, right_);
  has_missed_ |= !host;
  if (!host) return {};
  if (texture_.format.channels == 1) return {decode(host, 0)};
  if (texture_.format.channels == 2) return {decode(host, 0), decode(host, 1)};
  return {decode(host, 0), decode(host, 1), decode(host, 2), decode(host, 3)};
}

// A texel just off a cube's face is on its neighbour. Beyond a corner there is none, so the three there share
// it.
Texel Sampler::across_edge(const ImageLevel& level, const TexelIndex& index) {
  const int64_t size = level.size[0];
  const auto inside = [&](int64_t i) { return std::clamp<int64_t>(i, 0, size - 1); };
  const auto [x, y, z] = index;
  const auto neighbour = [&](int64_t i, int64_t j) {
    // In half texels from the cube's centre, so that everything is exact.
    const auto centred = [&](int64_t k) {
      return static_cast<float>(std::clamp((2 * k) + 1 - size, -size, size));
    };
    const Point direction = off_face(z % kFaces, {centred(i), centred(j), static_cast<float>(size - 1)});
    const unsigned face = face_of(direction);
    const Point there = onto_face(face, direction);
    const auto index_of = [&](float value) { return inside((static_cast<int64_t>(value) + size - 1) / 2); };
    return read(level, {index_of(there[0]), index_of(there[1]), z - (z % kFaces) + face});
  };
  if (x == inside(x) || y == inside(y)) return neighbour(x, y);
  if (!texture_.format.reads_as_float()) return neighbour(x, inside(y));
  Blend corner;
  corner.add(1.0 / 3, [&] { return read(level, {inside(x), inside(y), z}); });
  corner.add(1.0 / 3, [&] { return neighbour(x, inside(y)); });
  corner.add(1.0 / 3, [&] { return neighbour(inside(x), y); });
  return corner.result();
}

[[gnu::noinline]] Texel Sampler::addressed(const ImageLevel& level, TexelIndex index) {
  for (unsigned axis = 0; axis < axes_; ++axis) {
    if (is_inside(index[axis], level.size[axis])) continue;
    if (as_cube_ && state_.is_seamless && state_.filters) return across_edge(level, index);
    const int64_t size = level.size[axis];
    int64_t& i = index[axis];
    switch (state_.address_modes[axis]) {
      case AddressMode::Border: return state_.border;
      case AddressMode::Clamp: i = i < 0 ? 0 : size - 1; break;
      case AddressMode::Wrap: i = modulo(i, size); break;
      case AddressMode::Mirror:
        i = modulo(i, 2 * size);
        i = std::min(i, (2 * size) - 1 - i);
        break;
    }
  }
  return read(level, index);
}

template <unsigned kAxes>
Texel Sampler::texel_at(const ImageLevel& level, const TexelIndex& index) {
  bool inside = true;
  for (unsigned axis = 0; axis < kAxes; ++axis) inside &= is_inside(index[axis], level.size[axis]);
  return inside ? read(level, index) : addressed(level, index);
}

template <unsigned kAxes>
Sampler::Footprint Sampler::footprint(const Lookup& lookup, const ImageLevel& level, bool filters) const {
  Footprint result;
  Point point = lookup.point;
  if (as_cube_) {
    const unsigned face = face_of(point);
    point = position_on(face, point);
    result.first[2] = (std::min<int64_t>(lookup.layer, (level.size[2] / kFaces) - 1) * kFaces) + face;
  } else {
    result.first[2] = std::min(lookup.layer, level.size[2] - 1);
  }
  for (unsigned axis = 0; axis < kAxes; ++axis) {
    const float position = as_cube_ || state_.normalized_coordinates
                               ? point[axis] * static_cast<float>(level.size[axis])
                               : point[axis];
    if (filters) {
      const int64_t fixed = to_fixed_point(position - 0.5);
      result.first[axis] = lookup.offset[axis] + (fixed >> kWeightBits);
      result.weights[axis] = fraction_of(fixed);
    } else {
      result.first[axis] = lookup.offset[axis] + floor_of(position);
    }
  }
  return result;
}

template <unsigned kAxes>
Texel Sampler::filter(const Lookup& lookup, const ImageLevel& level) {
  if (!state_.filters) return texel_at<kAxes>(level, footprint<kAxes>(lookup, level, false).first);
  const Footprint place = footprint<kAxes>(lookup, level, true);
  Blend blend;
  for (unsigned corner = 0; corner < 1U << kAxes; ++corner) {
    TexelIndex at = place.first;
    double weight = 1;
    for (unsigned axis = 0; axis < kAxes; ++axis) {
      const unsigned step = corner >> axis & 1;
      at[axis] += step;
      weight *= step != 0 ? place.weights[axis] : 1 - place.weights[axis];
    }
    blend.add(weight, [&] { return texel_at<kAxes>(level, at); });
  }
  return blend.result();
}

[[gnu::flatten]] Texel Sampler::sample_level(const Lookup& lookup, unsigned index) {
  const ImageLevel& level = texture_.levels[index];
  if (axes_ == 2) return filter<2>(lookup, level);
  return axes_ == 1 ? filter<1>(lookup, level) : filter<3>(lookup, level);
}

Texel Sampler::sample(const Lookup& lookup, float level) {
  const float wanted = std::fmin(std::fmax(level + state_.level_bias, state_.least_level), state_.most_level);
  const float existing = std::fmin(std::fmax(wanted, 0.0F), static_cast<float>(texture_.level_count - 1));
  const int64_t fixed = to_fixed_point(existing);
  const auto finer = static_cast<unsigned>(fixed >> kWeightBits);
  const float weight = fraction_of(fixed);
  if (!state_.filters_levels || weight == 0) return sample_level(lookup, weight < 0.5F ? finer : finer + 1);
  Blend blend;
  blend.add(1 - weight, [&] { return sample_level(lookup, finer); });
  blend.add(weight, [&] { return sample_level(lookup, finer + 1); });
  return blend.result();
}

// The logarithm of the longer gradient's length in texels.
float Sampler::level_for(const Lookup& lookup, const Point& x_gradient, const Point& y_gradient) const {
  const auto squared_length = [&](Point gradient) {
    if (as_cube_) {
      const unsigned face = face_of(lookup.point);
      const auto [s, t, m] = onto_face(face, lookup.point);
      const auto [ds, dt, dm] = onto_face(face, gradient);
      gradient = {((ds * m) - (s * dm)) / (2 * m * m), ((dt * m) - (t * dm)) / (2 * m * m), 0};
    }
    double sum = 0;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      const double texels = double{gradient[axis]} * texture_.levels[0].size[axis];
      sum += texels * texels;
    }
    return sum;
  };
  return static_cast<float>(
      approximate::log2(std::max(squared_length(x_gradient), squared_length(y_gradient))) / 2);
}

// Counter-clockwise from the lower left, where rows go downwards.
Texel Sampler::gather(const Lookup& lookup, unsigned channel) {
  const ImageLevel& level = texture_.levels[0];
  const TexelIndex first = footprint<2>(lookup, level, true).first;
  const auto at = [&](int x, int y) {
    return texel_at<2>(level, {first[0] + x, first[1] + y, first[2]})[channel];
  };
  return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

[[gnu::flatten]] Texel Sampler::load(TexelIndex index, uint32_t layer, int64_t level) {
  if (!is_inside(level, texture_.level_count)) return {};
  const ImageLevel& image = texture_.levels[level];
  if (axes_ < 3) index[2] = layer;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (!is_inside(index[axis], image.size[axis])) return {};
  }
  return read(image, index);
}

}  // namespace softwarp::semantics
