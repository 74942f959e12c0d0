#include "libraries/nccl/exchange.h"

namespace softwarp::libs::nccl {
namespace {

template <class T>
T combined(T a, T b, ncclRedOp_t operation) {
  // Integers wrap around.
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (operation) {
    case ncclProd: return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b));
    case ncclMax: return std::isnan(a) ? b : std::max(a, b);
    case ncclMin: return std::isnan(a) ? b : std::min(a, b);
    default: return static_cast<T>(static_cast<Wide>(a) + static_cast<Wide>(b));
  }
}

template <class T>
void combine_as(std::span<std::byte> bytes, size_t count, ncclRedOp_t operation) {
  const std::span terms(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
  for (size_t first = count; first < terms.size(); first += count) {
    for (size_t i = 0; i < count; ++i) terms[i] = combined(terms[i], terms[first + i], operation);
  }
  if (operation != ncclAvg || count == 0) return;
  const size_t ranks = terms.size() / count;
  for (T& sum : terms.first(count)) sum /= static_cast<T>(ranks);
}

}  // namespace

// Unsigned words stand as signed ones, which have the same size and low bits.
cudaDataType element_type_of(ncclDataType_t type) {
  constexpr std::array kTypes = {CUDA_R_8I,  CUDA_R_8U,   CUDA_R_32I,     CUDA_R_32I,
                                 CUDA_R_64I, CUDA_R_64I,  CUDA_R_16F,     CUDA_R_32F,
                                 CUDA_R_64F, CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2};
  return kTypes[at_most(type, ncclFloat8e5m2)];
}

void combine(std::span<std::byte> terms, size_t count, ncclDataType_t type, ncclRedOp_t operation) {
  switch (type) {
    case ncclInt8: return combine_as<int8_t>(terms, count, operation);
    case ncclUint8: return combine_as<uint8_t>(terms, count, operation);
    case ncclInt32: return combine_as<int32_t>(terms, count, operation);
    case ncclUint32: return combine_as<uint32_t>(terms, count, operation);
    case ncclInt64: return combine_as<int64_t>(terms, count, operation);
    case ncclUint64: return combine_as<uint64_t>(terms, count, operation);
    case ncclFloat32: return combine_as<float>(terms, count, operation);
    case ncclFloat64: return combine_as<double>(terms, count, operation);
    default: break;
  }
  const cudaDataType stored = element_type_of(type);
  std::vector<float> wide(terms.size() / size_of(stored));
  widen<float>(terms.data(), stored, 1, wide);
  combine_as<float>(std::as_writable_bytes(std::span(wide)), count, operation);
  narrow(std::span<const float>(wide).first(count), terms.data(), stored, 1);
}

}  // namespace softwarp::libs::nccl
