// Texture Object Management and Surface Object Management.
#include <algorithm>

#include "cudart_shim/runtime/memory/arrays.h"
#include "cudart_shim/runtime/memory/image_limits.h"
#include "support/text.h"

namespace softwarp::runtime {
namespace {

using memory::TexelFormat;
using memory::Texture;

// Keys of an object's description.
enum Part : uint8_t { kResource, kSampling, kView };

Texture over_memory(const void* pointer, const cudaChannelFormatDesc& format, size_t width, size_t height,
                    size_t pitch) {
  Texture texture;
  texture.format = format_of(format);
  const uint64_t row_bytes = width * texture.format.bytes();

  if (number_of(pointer) % limits::kAlignment != 0 || pitch % limits::kPitchAlignment != 0) {
    throw core::Error(Status::InvalidValue,
                      text("a texture's address must be a multiple of {} and its pitch one of {}",
                           limits::kAlignment, limits::kPitchAlignment));
  }
  require(width > 0 && height > 0 && (height == 1 || row_bytes <= pitch));
  if (!platform().memory().find(number_of(pointer)))
    throw core::Error(Status::InvalidValue, "a texture's memory must be device memory");
  texture.levels[0] = {
      number_of(pointer), pitch, {static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1}};
  return texture;
}

Texture image_of(const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray: return array_of(resource.res.array.array)->image;
    case cudaResourceTypeMipmappedArray: return mipmap_of(resource.res.mipmap.mipmap)->image;
    case cudaResourceTypeLinear: {
      const auto& linear = resource.res.linear;
      const size_t width = linear.sizeInBytes / format_of(linear.desc).bytes();
      require(width <= limits::kBuffer);
      Texture texture = over_memory(linear.devPtr, linear.desc, width, 1, 0);
      texture.is_buffer = true;
      return texture;
    }
    case cudaResourceTypePitch2D: {
      const auto& [pointer, format, width, height, pitch] = resource.res.pitch2D;
      require(std::cmp_less_equal(width, limits::kPitched[0]) &&
              std::cmp_less_equal(height, limits::kPitched[1]) &&
              std::cmp_less_equal(pitch, limits::kPitched[2]));
      return over_memory(pointer, format, width, height, pitch);
    }
  }
  throw RuntimeError(cudaErrorInvalidValue);
}

// They come in threes, of 1, 2 and 4 channels.
TexelFormat format_of_view(cudaResourceViewFormat format) {
  using enum TexelFormat::Kind;
  constexpr auto kChannels = std::to_array<TexelFormat>({{Unsigned, 1},
                                                         {Signed, 1},
                                                         {Unsigned, 2},
                                                         {Signed, 2},
                                                         {Unsigned, 4},
                                                         {Signed, 4},
                                                         {Float, 2},
                                                         {Float, 4}});
  const unsigned index = format - cudaResViewFormatUnsignedChar1;
  if (index / 3 >= kChannels.size())
    throw core::Error(Status::NotSupported, "block-compressed formats are not supported");
  TexelFormat result = kChannels[index / 3];
  result.channels = 1 << (index % 3);
  return result;
}

void apply_view(Texture& texture, const cudaResourceViewDesc& view) {
  if (view.format != cudaResViewFormatNone) {
    const TexelFormat format = format_of_view(view.format);
    require(format.bytes() == texture.format.bytes());
    texture.format = format;
  }
  const auto [width, height, depth] = texture.levels[0].size;
  require(view.width == width && std::max<size_t>(view.height, 1) == height);
  require(view.firstMipmapLevel <= view.lastMipmapLevel && view.lastMipmapLevel < texture.level_count);
  std::shift_left(texture.levels.begin(), texture.levels.end(), view.firstMipmapLevel);
  texture.level_count = view.lastMipmapLevel - view.firstMipmapLevel + 1;

  const unsigned slices = texture.is_cube ? Texture::kCubeFaces : 1;
  require(view.firstLayer <= view.lastLayer && view.lastLayer < (texture.is_layered ? depth / slices : 1));
  if (!texture.is_layered) return;
  for (memory::ImageLevel& level : texture.levels) {
    level.address = level.row(0, view.firstLayer * slices);
    level.size[2] = (view.lastLayer - view.firstLayer + 1) * slices;
  }
}

memory::AddressMode address_mode_of(cudaTextureAddressMode mode, const cudaTextureDesc& sampling) {
  require(static_cast<unsigned>(mode) <= cudaAddressModeBorder);
  const bool repeats = mode == cudaAddressModeWrap || mode == cudaAddressModeMirror;
  if (sampling.seamlessCubemap != 0 || (repeats && sampling.normalizedCoords == 0))
    return memory::AddressMode::Clamp;
  return static_cast<memory::AddressMode>(mode);
}

void apply_sampling(Texture& texture, const cudaTextureDesc& sampling) {
  require(static_cast<unsigned>(sampling.filterMode | sampling.mipmapFilterMode) <= cudaFilterModeLinear &&
          static_cast<unsigned>(sampling.readMode) <= cudaReadModeNormalizedFloat);
  require(sampling.seamlessCubemap == 0 || texture.is_cube);
  TexelFormat& format = texture.format;
  if (sampling.readMode == cudaReadModeNormalizedFloat && format.kind != TexelFormat::Kind::Float &&
      format.channel_bytes < 4)
    format.is_normalized = true;

  memory::SamplerState& state = texture.sampler;
  for (size_t axis = 0; axis < 3; ++axis)
    state.address_modes[axis] = address_mode_of(sampling.addressMode[axis], sampling);
  for (size_t channel = 0; channel < format.channels; ++channel)
    state.border[channel] = std::bit_cast<uint32_t>(sampling.borderColor[channel]);
  state.normalized_coordinates = sampling.normalizedCoords != 0;
  state.filters = sampling.filterMode == cudaFilterModeLinear && !texture.is_buffer;
  state.filters_levels = sampling.mipmapFilterMode == cudaFilterModeLinear && texture.is_mipmapped;
  state.is_srgb =
      sampling.sRGB != 0 && format.channel_bytes == 1 && format.kind == TexelFormat::Kind::Unsigned;
  state.is_seamless = sampling.seamlessCubemap != 0;
  state.level_bias = sampling.mipmapLevelBias;
  state.least_level = sampling.minMipmapLevelClamp;
  state.most_level = sampling.maxMipmapLevelClamp;
  require(format.reads_as_float() || (!state.filters && !state.filters_levels),
          cudaErrorInvalidFilterSetting);
  if (texture.is_mipmapped && !state.normalized_coordinates)
    throw core::Error(Status::InvalidValue, "a mipmapped texture needs normalizedCoords");
}

template <class T>
cudaError_t describe(T* result, uint64_t handle, Texture::Use use, Part part) {
  return api([&] {
    core::Attributes description = device().texture_objects().description(handle, use);
    require(description.contains(part));
    out(result) = core::from_blob<T>(description[part]);
  });
}

cudaError_t destroy(uint64_t handle, Texture::Use use) {
  return api([&] {
    if (handle != 0) device().texture_objects().destroy(handle, use, device().all_unfinished());
  });
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* pTexObject, const cudaResourceDesc* pResDesc,
                                    const cudaTextureDesc* pTexDesc,
                                    const cudaResourceViewDesc* pResViewDesc) {
  return api([&] {
    require(pTexObject && pResDesc && pTexDesc);
    Texture texture = image_of(*pResDesc);
    texture.use = Texture::Use::Texture;
    core::Attributes description = {{kResource, core::to_blob(*pResDesc)},
                                    {kSampling, core::to_blob(*pTexDesc)}};
    if (pResViewDesc) {
      require(pResDesc->resType <= cudaResourceTypeMipmappedArray);
      apply_view(texture, *pResViewDesc);
      description[kView] = core::to_blob(*pResViewDesc);
    }
    apply_sampling(texture, *pTexDesc);
    *pTexObject = device().texture_objects().create(texture, std::move(description));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject) {
  return destroy(texObject, Texture::Use::Texture);
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* pResDesc, cudaTextureObject_t texObject) {
  return describe(pResDesc, texObject, Texture::Use::Texture, kResource);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* pTexDesc, cudaTextureObject_t texObject) {
  return describe(pTexDesc, texObject, Texture::Use::Texture, kSampling);
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* pResViewDesc,
                                                 cudaTextureObject_t texObject) {
  return describe(pResViewDesc, texObject, Texture::Use::Texture, kView);
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* maxWidthInElements,
                                                 const cudaChannelFormatDesc* fmtDesc, int device) {
  return api([&] {
    platform().device(device);
    format_of(out(fmtDesc));
    out(maxWidthInElements) = limits::kBuffer;
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* pSurfObject, const cudaResourceDesc* pResDesc) {
  return api([&] {
    require(pSurfObject && pResDesc && pResDesc->resType == cudaResourceTypeArray);
    Texture surface = image_of(*pResDesc);
    surface.use = Texture::Use::Surface;
    *pSurfObject = device().texture_objects().create(surface, {{kResource, core::to_blob(*pResDesc)}});
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surfObject) {
  return destroy(surfObject, Texture::Use::Surface);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* pResDesc, cudaSurfaceObject_t surfObject) {
  return describe(pResDesc, surfObject, Texture::Use::Surface, kResource);
}

}  // extern "C"
}  // namespace softwarp::runtime
