#include "libraries/cublas/rules.h"

namespace softwarp::libs::cublas {
namespace {

struct Types {
  cublasComputeType_t compute;
  cudaDataType scalars, factors, result;
  bool operator==(const Types&) const = default;
};

constexpr auto kTypes = std::to_array<Types>({
    {CUBLAS_COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
    {CUBLAS_COMPUTE_32I, CUDA_R_32F, CUDA_R_8I, CUDA_R_8I},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
    {CUBLAS_COMPUTE_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F},
});

constexpr const char* kNoSuchTypes =
    "the manual lists no such combination of compute, scale and matrix types";

struct Shaped {
  const Product::Operand& operand;
  int stored_rows;
};

std::array<Shaped, 4> matrices_of(const Product& p) {
  const auto shaped = [](const Product::Operand& operand, int rows, int columns) {
    return Shaped{operand, stored_size(operand.operation, rows, columns).first};
  };
  return {shaped(p.a, p.m, p.k), shaped(p.b, p.k, p.n), shaped(p.c, p.m, p.n), shaped(p.d, p.m, p.n)};
}

bool has_epilogue(const Product& p) { return p.has_bias || p.activation != Product::Activation::None; }

void check_fp8(const Product& p) {
  demand(p.is_of_lt, "only cuBLASLt multiplies 8-bit floats");
  demand(current_device().has_fp8_products, "8-bit floats need compute capability 8.9");
  const bool factors_fit =
      is_fp8(p.a.type) && is_fp8(p.b.type) && (p.a.type == CUDA_R_8F_E4M3 || p.b.type == CUDA_R_8F_E4M3);
  const bool c_has_16_bits = p.c.type == CUDA_R_16F || p.c.type == CUDA_R_16BF;
  const bool may_narrow = p.d.type == CUDA_R_8F_E4M3 || (p.d.type == CUDA_R_8F_E5M2 && p.a.type != p.b.type);
  const bool results_fit =
      p.c.type == p.d.type ? c_has_16_bits || p.c.type == CUDA_R_32F : c_has_16_bits && may_narrow;
  demand(p.compute == CUBLAS_COMPUTE_32F && p.scalar_type == CUDA_R_32F && factors_fit && results_fit,
         kNoSuchTypes);
  demand(p.a.operation != CUBLAS_OP_N && p.b.operation == CUBLAS_OP_N,
         "with 8-bit floats, A must be transposed and B not");
  for (const auto& [operand, rows] : matrices_of(p)) {
    const size_t size = size_of(operand.type);
    demand(is_aligned(operand.address, 16) && operand.ld * size % 16 == 0 && rows * size % 16 == 0,
           "with 8-bit floats, addresses, columns and leading dimensions must be multiples of 16 bytes");
  }
}

void check_others(const Product& p) {
  demand(p.a.type == p.b.type && p.c.type == p.d.type &&
             std::ranges::count(kTypes, Types{p.compute, p.scalar_type, p.a.type, p.d.type}) != 0,
         kNoSuchTypes);
  demand(!p.a.scale && !p.b.scale && !p.d.scale, "only 8-bit floats have scales",
         CUBLAS_STATUS_INVALID_VALUE);
  const bool is_plain_only = is_complex(p.d.type) || (p.a.type == CUDA_R_8I && p.d.type != CUDA_R_8I);
  demand(!has_epilogue(p) || !is_plain_only, "these types have no epilogue");
  if (p.compute != CUBLAS_COMPUTE_32I) return;
  for (const Product::Operand& factor : {p.a, p.b})
    demand(factor.ld % 4 == 0 && (p.has_lists || is_aligned(factor.address, 4)),
           "with bytes, the addresses and leading dimensions of A and B must be multiples of 4");
}

}  // namespace

cublasComputeType_t family_of(cublasComputeType_t compute) {
  switch (static_cast<int>(compute)) {
    case CUDA_R_16F:
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUBLAS_COMPUTE_16F;
    case CUDA_R_32I:
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUBLAS_COMPUTE_32I;
    case CUDA_R_32F:
    case CUDA_C_32F:
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9: return CUBLAS_COMPUTE_32F;
    case CUDA_R_64F:
    case CUDA_C_64F:
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT: return CUBLAS_COMPUTE_64F;
    default: throw Failure{CUBLAS_STATUS_INVALID_VALUE};
  }
}

cudaDataType scalar_type_of(cublasComputeType_t compute, cudaDataType result) {
  switch (family_of(compute)) {
    case CUBLAS_COMPUTE_16F: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32I: return CUDA_R_32I;
    case CUBLAS_COMPUTE_64F: return is_complex(result) ? CUDA_C_64F : CUDA_R_64F;
    default: return is_complex(result) ? CUDA_C_32F : CUDA_R_32F;
  }
}

cudaDataType default_bias_type(const Product& product) {
  if (is_fp8(product.a.type)) return product.c.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
  return product.a.type == CUDA_R_8I ? product.scalar_type : product.d.type;
}

void check(const Product& product) {
  const Product& p = product;
  require(p.m >= 0 && p.n >= 0 && p.k >= 0 && p.batch >= 0);
  for (const auto& [operand, rows] : matrices_of(p)) {
    to_blas(operand.operation);
    size_of(operand.type);
    const bool is_broadcast = p.is_of_lt && &operand == &p.c && operand.ld == 0;
    require(operand.ld >= std::max(rows, 1) || is_broadcast);
  }
  is_fp8(p.a.type) || is_fp8(p.b.type) ? check_fp8(p) : check_others(p);
  demand(p.c.operation == p.d.operation, "C and D must have the same order");
  demand(!p.has_bias || p.activation == Product::Activation::None || p.d.operation == CUBLAS_OP_N,
         "a bias with ReLU or GELU needs D by columns");
  if (is_complex(p.d.type) && (p.c.address != p.d.address || p.d.operation != CUBLAS_OP_N))
    lack("complex products other than those of GEMM");
}

}  // namespace softwarp::libs::cublas
