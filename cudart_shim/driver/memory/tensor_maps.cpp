// Tensor Map Object Management.
#include <cstring>

#include "cudart_shim/core/process/process.h"
#include "cudart_shim/driver/api.h"
#include "sim/memory/tensor_map.h"
#include "support/text.h"

namespace softwarp::driver {
namespace {

using memory::TensorMap;

void store(CUtensorMap* to, const TensorMap& map) {
  const device::Profile& device = core::process_platform().profile();
  if (!device.has(device::Capability::TensorMaps)) {
    throw core::Error(Status::NotSupported,
                      text("tensor maps need sm_90, which {} lacks; choose --device h100", device.name));
  }
  if (const auto flaw = find_flaw(map)) {
    throw core::Error(map.is_interleaved ? Status::NotSupported : Status::InvalidValue,
                      "invalid tensor map: " + *flaw);
  }
  std::memset(to, 0, sizeof *to);
  std::memcpy(to, &map, sizeof map);
}

void require_place(const CUtensorMap* map) {
  if (!map || memory::to_address(map) % 64 != 0)
    throw core::Error(Status::InvalidValue, "a tensor map must lie at a multiple of 64 bytes");
}

TensorMap::Type type_for(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return TensorMap::Type::F64;
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return TensorMap::Type::BF16;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ: return TensorMap::Type::F32Ftz;
    default: return static_cast<TensorMap::Type>(std::min<unsigned>(type, 255));  // the others' numbers agree
  }
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* tensorMap, CUtensorMapDataType tensorDataType,
                                cuuint32_t tensorRank, void* globalAddress, const cuuint64_t* globalDim,
                                const cuuint64_t* globalStrides, const cuuint32_t* boxDim,
                                const cuuint32_t* elementStrides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2Promotion,
                                CUtensorMapFloatOOBfill oobFill) {
  return api([&] {
    require_place(tensorMap);
    require(globalDim && (globalStrides || tensorRank <= 1) && boxDim && elementStrides);
    require(static_cast<unsigned>(interleave) <= CU_TENSOR_MAP_INTERLEAVE_32B &&
            static_cast<unsigned>(l2Promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
            static_cast<unsigned>(oobFill) <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
    TensorMap map{.address = memory::to_address(globalAddress),
                  .rank = tensorRank,
                  .swizzle = swizzle,
                  .type = type_for(tensorDataType),
                  .fills_with_nan = oobFill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                  .is_interleaved = interleave != CU_TENSOR_MAP_INTERLEAVE_NONE};
    map.box.fill(1);  // for a kernel that raises the rank
    map.steps.fill(1);
    for (unsigned i = 0; i < std::min(tensorRank, TensorMap::kMostRank); ++i) {
      if ((globalDim[i] - 1) >> 32 != 0) {
        throw core::Error(
            Status::InvalidValue,
            text("invalid tensor map: dimension {} has {} elements, not 1 to 2^32", i, globalDim[i]));
      }
      map.last_index[i] = globalDim[i] - 1;
      map.box[i] = boxDim[i];
      map.steps[i] = elementStrides[i];
      if (i > 0) map.strides[i - 1] = globalStrides[i - 1];
    }
    store(tensorMap, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* tensorMap, void* globalAddress) {
  return api([&] {
    require_place(tensorMap);
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), tensorMap, sizeof map);
    map.address = memory::to_address(globalAddress);
    store(tensorMap, map);
  });
}

}  // extern "C"
}  // namespace softwarp::driver
