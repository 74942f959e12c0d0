// Memory Management: CUDA arrays and mipmapped arrays.
#include "cudart_shim/runtime/memory/arrays.h"

#include <algorithm>

#include "cudart_shim/runtime/handles.h"
#include "cudart_shim/runtime/memory/image_limits.h"
#include "support/text.h"

namespace softwarp::runtime {
namespace {

using memory::TexelFormat;
using memory::Texture;

// The most that each of width, height and depth may be. 0 where the shape has no such dimension.
std::array<int, 3> largest_extent(const cudaExtent& extent, unsigned flags, bool is_mipmapped) {
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  if ((flags & cudaArrayTextureGather) != 0) return {limits::kSide, limits::kSide, 0};
  if ((flags & cudaArrayCubemap) != 0)
    return {limits::kSide, limits::kSide, (is_layered ? limits::kCubeLayers : 1) * int{Texture::kCubeFaces}};
  if (is_layered) return {limits::kSide, extent.height == 0 ? 0 : limits::kSide, limits::kLayers};
  if (extent.depth != 0) return limits::kImage3D;
  if (is_mipmapped) return {limits::kSide, extent.height == 0 ? 0 : limits::kSide, 0};
  if (extent.height != 0) return {limits::kImage2D[0], limits::kImage2D[1], 0};
  return {(flags & cudaArraySurfaceLoadStore) != 0 ? limits::kSurface1D : limits::kTexture1D, 0, 0};
}

// `levels` is 0 for a plain array.
std::shared_ptr<core::Array> make_array(const cudaChannelFormatDesc* format, cudaExtent extent,
                                        unsigned flags, unsigned levels) {
  core::Device& owner = device();
  captures().forbid_unsafe("allocating an array");
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0)
    throw core::Error(Status::NotSupported, "sparse arrays and deferred mapping are not supported");
  require((flags & ~(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap |
                     cudaArrayTextureGather | cudaArrayColorAttachment)) == 0);

  const auto array = std::make_shared<core::Array>();
  Texture& image = array->image;
  image.format = format_of(out(format));
  image.is_layered = (flags & cudaArrayLayered) != 0;
  image.is_cube = (flags & cudaArrayCubemap) != 0;
  image.is_mipmapped = levels != 0;
  require((flags & cudaArrayTextureGather) == 0 || (!image.is_layered && !image.is_cube));
  require(!image.is_cube || (extent.width == extent.height && extent.depth % Texture::kCubeFaces == 0));
  const std::array size = {extent.width, extent.height, extent.depth};
  const std::array<int, 3> largest = largest_extent(extent, flags, image.is_mipmapped);
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (std::cmp_greater(size[axis], largest[axis]) || (size[axis] == 0) != (largest[axis] == 0)) {
      throw core::Error(Status::InvalidValue,
                        text("an array of this kind cannot be {} by {} by {}; the largest is {} by {} by {}",
                             size[0], size[1], size[2], largest[0], largest[1], largest[2]));
    }
    image.levels[0].size[axis] = std::max<uint32_t>(size[axis], 1);
  }
  const size_t longest =
      std::max({extent.width, extent.height, image.is_layered || image.is_cube ? 0 : extent.depth});
  image.level_count = std::clamp<unsigned>(levels, 1, std::bit_width(longest));
  array->description = core::to_blob(ArrayInfo{*format, extent, flags});
  array->allocate(owner);
  return array;
}

std::shared_ptr<core::Array> level_of(const core::Array& mipmap, unsigned index) {
  const auto level = std::make_shared<core::Array>(
      core::Array{.image = mipmap.image, .storage = mipmap.storage, .is_level = true});
  level->image.is_mipmapped = false;
  level->image.level_count = 1;
  const auto [width, height, depth] = (level->image.levels[0] = mipmap.image.levels[index]).size;
  auto info = core::from_blob<ArrayInfo>(mipmap.description);
  info.extent = {width, info.extent.height == 0 ? 0 : height, info.extent.depth == 0 ? 0 : depth};
  level->description = core::to_blob(info);
  return level;
}

// Like cudaFree, it waits for the work that may use the memory.
void free_array(const core::Array& array, const void* handle) {
  require(!array.is_level);
  captures().forbid_unsafe("freeing an array");
  array.storage->device().synchronize();
  for (const uint64_t level : array.level_handles) platform().arrays().remove(level);
  platform().arrays().remove(number_of(handle));
}

}  // namespace

TexelFormat format_of(const cudaChannelFormatDesc& description) {
  const auto [x, y, z, w, kind] = description;
  if (kind == cudaChannelFormatKindNV12 || kind > cudaChannelFormatKindSignedNormalized16X4)
    throw core::Error(Status::NotSupported,
                      "block-compressed, planar and 10-bit channel formats are not supported");
  const int channels = w != 0 ? 4 : 1 + (y != 0 ? 1 : 0);
  const bool is_regular =
      (x == 8 || x == 16 || x == 32) && y == (channels > 1 ? x : 0) && z == (channels > 2 ? x : 0) && w == z;
  if (!is_regular || kind == cudaChannelFormatKindNone || (kind == cudaChannelFormatKindFloat && x == 8)) {
    tell_user_once(
        text("a texel must have 1, 2 or 4 equal channels of 8, 16 or 32 bits, and no float has 8; this one "
             "has ({},{},{},{})",
             x, y, z, w));
    throw RuntimeError(cudaErrorInvalidChannelDescriptor);
  }
  TexelFormat format{.channel_bytes = static_cast<uint8_t>(x / 8),
                     .channels = static_cast<uint8_t>(channels),
                     .is_normalized = kind >= cudaChannelFormatKindUnsignedNormalized8X1};
  require(!format.is_normalized || x < 32, cudaErrorInvalidChannelDescriptor);
  if (kind == cudaChannelFormatKindSigned || kind >= cudaChannelFormatKindSignedNormalized8X1)
    format.kind = TexelFormat::Kind::Signed;
  if (kind == cudaChannelFormatKindFloat) format.kind = TexelFormat::Kind::Float;
  return format;
}

std::shared_ptr<core::Array> array_of(cudaArray_const_t handle) {
  std::shared_ptr<core::Array> array = platform().arrays().at(number_of(handle));
  require(!array->image.is_mipmapped, Status::InvalidHandle);
  return array;
}

std::shared_ptr<core::Array> mipmap_of(cudaMipmappedArray_const_t handle) {
  std::shared_ptr<core::Array> array = platform().arrays().at(number_of(handle));
  require(array->image.is_mipmapped, Status::InvalidHandle);
  return array;
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
  return {x, y, z, w, f};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* desc, cudaExtent extent,
                              unsigned flags) {
  return api([&] {
    out(array) = nullptr;
    *array = handle_for<cudaArray_t>(platform().arrays().add(make_array(desc, extent, flags, 0)));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* desc, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, desc, {width, height, 0}, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmappedArray, const cudaChannelFormatDesc* desc,
                                     cudaExtent extent, unsigned numLevels, unsigned flags) {
  return api([&] {
    out(mipmappedArray) = nullptr;
    const std::shared_ptr<core::Array> mipmap = make_array(desc, extent, flags, std::max(numLevels, 1U));
    for (unsigned index = 0; index < mipmap->image.level_count; ++index)
      mipmap->level_handles.push_back(platform().arrays().add(level_of(*mipmap, index)));
    *mipmappedArray = handle_for<cudaMipmappedArray_t>(platform().arrays().add(mipmap));
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* levelArray, cudaMipmappedArray_const_t mipmappedArray,
                                       unsigned level) {
  return api([&] {
    const std::shared_ptr<core::Array> mipmap = mipmap_of(mipmappedArray);
    require(level < mipmap->level_handles.size());
    out(levelArray) = handle_for<cudaArray_t>(mipmap->level_handles[level]);
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&] {
    if (array) free_array(*array_of(array), array);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmappedArray) {
  return api([&] {
    if (mipmappedArray) free_array(*mipmap_of(mipmappedArray), mipmappedArray);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* desc, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return api([&] {
    const auto info = core::from_blob<ArrayInfo>(array_of(array)->description);
    if (desc) *desc = info.format;
    if (extent) *extent = info.extent;
    if (flags) *flags = info.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* desc, cudaArray_const_t array) {
  return api([&] { out(desc) = core::from_blob<ArrayInfo>(array_of(array)->description).format; });
}

}  // extern "C"
}  // namespace softwarp::runtime
