// Arrays, Texture Object Management and Surface Object Management.
#include "cudart_shim/driver/api.h"

namespace softwarp::driver {
namespace {

struct ChannelFormat {
  CUarray_format format;
  cudaChannelFormatKind kind;
  int bits;
};
constexpr auto kChannelFormats =
    std::to_array<ChannelFormat>({{CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
                                  {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
                                  {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
                                  {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
                                  {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
                                  {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
                                  {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
                                  {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32}});

cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
  const auto* found = std::ranges::find(kChannelFormats, format, &ChannelFormat::format);
  if (found == kChannelFormats.end())
    throw core::Error(Status::NotSupported, "only arrays of plain integers and floats are supported");
  require(count == 1 || count == 2 || count == 4);
  return {found->bits, count > 1 ? found->bits : 0, count > 2 ? found->bits : 0, count > 2 ? found->bits : 0,
          found->kind};
}

cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC* description) {
  const auto& from = out(description).res;
  require(description->flags == 0);
  cudaResourceDesc resource{};
  resource.resType = as<cudaResourceType>(description->resType);
  switch (description->resType) {
    case CU_RESOURCE_TYPE_LINEAR:
      resource.res.linear = {handle_for(from.linear.devPtr),
                             channels_of(from.linear.format, from.linear.numChannels),
                             from.linear.sizeInBytes};
      break;
    case CU_RESOURCE_TYPE_PITCH2D:
      resource.res.pitch2D = {handle_for(from.pitch2D.devPtr),
                              channels_of(from.pitch2D.format, from.pitch2D.numChannels), from.pitch2D.width,
                              from.pitch2D.height, from.pitch2D.pitchInBytes};
      break;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      resource.res.mipmap.mipmap = as<cudaMipmappedArray_t>(from.mipmap.hMipmappedArray);
      break;
    default: resource.res.array.array = as<cudaArray_t>(from.array.hArray);
  }
  return resource;
}

// Unless told otherwise, the driver turns integers of 8 and 16 bits into floats.
bool has_short_integers(const cudaResourceDesc& resource) {
  cudaChannelFormatDesc channels =
      resource.resType == cudaResourceTypeLinear ? resource.res.linear.desc : resource.res.pitch2D.desc;
  if (resource.resType == cudaResourceTypeArray)
    check(cudaGetChannelDesc(&channels, resource.res.array.array));
  if (resource.resType == cudaResourceTypeMipmappedArray) {
    cudaArray_t level = nullptr;
    check(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, 0));
    check(cudaGetChannelDesc(&channels, level));
  }
  return channels.f != cudaChannelFormatKindFloat && channels.x < 32;
}

}  // namespace

extern "C" {

CUresult cuArray3DCreate(CUarray* pHandle, const CUDA_ARRAY3D_DESCRIPTOR* pAllocateArray) {
  return in_context([&] {
    const CUDA_ARRAY3D_DESCRIPTOR& d = out(pAllocateArray);
    const cudaChannelFormatDesc channels = channels_of(d.Format, d.NumChannels);
    return cudaMalloc3DArray(as<cudaArray_t*>(pHandle), &channels, {d.Width, d.Height, d.Depth}, d.Flags);
  });
}

CUresult cuArrayCreate(CUarray* pHandle, const CUDA_ARRAY_DESCRIPTOR* pAllocateArray) {
  if (!pAllocateArray) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR flat{pAllocateArray->Width,  pAllocateArray->Height,      0,
                                     pAllocateArray->Format, pAllocateArray->NumChannels, 0};
  return cuArray3DCreate(pHandle, &flat);
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* pArrayDescriptor, CUarray hArray) {
  return in_context([&] {
    cudaChannelFormatDesc channels{};
    cudaExtent size{};
    unsigned flags = 0;
    check(cudaArrayGetInfo(&channels, &size, &flags, as<cudaArray_t>(hArray)));
    const auto* found = std::ranges::find_if(kChannelFormats, [&](const ChannelFormat& each) {
      return each.kind == channels.f && each.bits == channels.x;
    });
    require(found != kChannelFormats.end(), Status::NotSupported);
    const unsigned count = (channels.x + channels.y + channels.z + channels.w) / channels.x;
    out(pArrayDescriptor) = {size.width, size.height, size.depth, found->format, count, flags};
  });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* pArrayDescriptor, CUarray hArray) {
  CUDA_ARRAY3D_DESCRIPTOR all{};
  const CUresult result = pArrayDescriptor ? cuArray3DGetDescriptor(&all, hArray) : CUDA_ERROR_INVALID_VALUE;
  if (result == CUDA_SUCCESS) *pArrayDescriptor = {all.Width, all.Height, all.Format, all.NumChannels};
  return result;
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* pHandle, const CUDA_ARRAY3D_DESCRIPTOR* pMipmappedArrayDesc,
                                unsigned numMipmapLevels) {
  return in_context([&] {
    const CUDA_ARRAY3D_DESCRIPTOR& d = out(pMipmappedArrayDesc);
    const cudaChannelFormatDesc channels = channels_of(d.Format, d.NumChannels);
    return cudaMallocMipmappedArray(as<cudaMipmappedArray_t*>(pHandle), &channels,
                                    {d.Width, d.Height, d.Depth}, numMipmapLevels, d.Flags);
  });
}

CUresult cuTexObjectCreate(CUtexObject* pTexObject, const CUDA_RESOURCE_DESC* pResDesc,
                           const CUDA_TEXTURE_DESC* pTexDesc, const CUDA_RESOURCE_VIEW_DESC* pResViewDesc) {
  return in_context([&] {
    const cudaResourceDesc resource = resource_of(pResDesc);
    const CUDA_TEXTURE_DESC& d = out(pTexDesc);
    const auto has = [&](unsigned flag) { return (d.flags & flag) != 0 ? 1 : 0; };
    cudaTextureDesc texture{};
    std::ranges::transform(d.addressMode, texture.addressMode, as<cudaTextureAddressMode, CUaddress_mode>);
    std::ranges::copy(d.borderColor, texture.borderColor);
    texture.filterMode = as<cudaTextureFilterMode>(d.filterMode);
    if (has(CU_TRSF_READ_AS_INTEGER) == 0 && has_short_integers(resource))
      texture.readMode = cudaReadModeNormalizedFloat;
    texture.sRGB = has(CU_TRSF_SRGB);
    texture.normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES);
    texture.maxAnisotropy = d.maxAnisotropy;
    texture.mipmapFilterMode = as<cudaTextureFilterMode>(d.mipmapFilterMode);
    texture.mipmapLevelBias = d.mipmapLevelBias;
    texture.minMipmapLevelClamp = d.minMipmapLevelClamp;
    texture.maxMipmapLevelClamp = d.maxMipmapLevelClamp;
    texture.disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
    texture.seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP);
    return cudaCreateTextureObject(pTexObject, &resource, &texture,
                                   as<const cudaResourceViewDesc*>(pResViewDesc));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* pSurfObject, const CUDA_RESOURCE_DESC* pResDesc) {
  return in_context([&] {
    const cudaResourceDesc resource = resource_of(pResDesc);
    return cudaCreateSurfaceObject(pSurfObject, &resource);
  });
}

CUresult cuArrayDestroy(CUarray hArray) { return forward(cudaFreeArray, hArray); }

CUresult cuMipmappedArrayGetLevel(CUarray* pLevelArray, CUmipmappedArray hMipmappedArray, unsigned level) {
  return forward(cudaGetMipmappedArrayLevel, pLevelArray, hMipmappedArray, level);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray hMipmappedArray) {
  return forward(cudaFreeMipmappedArray, hMipmappedArray);
}

CUresult cuTexObjectDestroy(CUtexObject texObject) { return forward(cudaDestroyTextureObject, texObject); }

CUresult cuSurfObjectDestroy(CUsurfObject surfObject) {
  return forward(cudaDestroySurfaceObject, surfObject);
}

}  // extern "C"
}  // namespace softwarp::driver
