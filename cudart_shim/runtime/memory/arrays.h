// What the entry points for arrays, their copies and textures share. All throw.
#pragma once

#include "cudart_shim/runtime/api.h"

namespace softwarp::runtime {

// An Array's description.
struct ArrayInfo {
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
};

memory::TexelFormat format_of(const cudaChannelFormatDesc& description);
std::shared_ptr<core::Array> array_of(cudaArray_const_t handle);
std::shared_ptr<core::Array> mipmap_of(cudaMipmappedArray_const_t handle);

}  // namespace softwarp::runtime
