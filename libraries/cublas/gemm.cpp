#include "libraries/cublas/gemm.h"

#include <cuda_fp8.h>

#include <cstring>
#include <numbers>
#include <vector>

#include "libraries/cublas/rules.h"
#include "libraries/cublas/sums.h"

namespace softwarp::libs::cublas {
namespace {

using Operand = Product::Operand;

// Calls visit(T{}).
template <class Visit>
auto with_real_type(cudaDataType type, Visit visit) {
  switch (type) {
    case CUDA_R_8I: return visit(int8_t{});
    case CUDA_R_32I: return visit(int32_t{});
    case CUDA_R_8F_E4M3: return visit(__nv_fp8_e4m3{});
    case CUDA_R_8F_E5M2: return visit(__nv_fp8_e5m2{});
    case CUDA_R_16F: return visit(__half{});
    case CUDA_R_16BF: return visit(__nv_bfloat16{});
    case CUDA_R_32F: return visit(float{});
    case CUDA_R_64F: return visit(double{});
    default: lack(text("the data type {} here", static_cast<int>(type)));
  }
}

template <class T>
double widened(T element) {
  return static_cast<std::conditional_t<std::is_arithmetic_v<T>, double, float>>(element);
}

// Sums of 32 bits wrap around, and results of 8 bits saturate.
template <class T>
T narrowed(double value) {
  if constexpr (std::is_same_v<T, int8_t>)
    return static_cast<T>(std::clamp(std::nearbyint(value), -128.0, 127.0));
  if constexpr (std::is_same_v<T, int32_t>) return static_cast<T>(std::llrint(value));
  return T(static_cast<std::conditional_t<std::is_arithmetic_v<T>, double, float>>(value));
}

Number number_at(const void* host, cudaDataType type) {
  if (type == CUDA_C_32F) return *static_cast<const std::complex<float>*>(host);
  if (type == CUDA_C_64F) return *static_cast<const Number*>(host);
  return with_real_type(type, [&]<class T>(T) { return widened(*static_cast<const T*>(host)); });
}

template <class T>
struct Factor {
  const T* first;
  int ld;
  CBLAS_TRANSPOSE operation = CblasNoTrans;
};

template <class T>
void multiply_matrices(std::array<int, 3> sizes, T alpha, Factor<T> a, Factor<T> b, T beta, T* c, int ldc) {
  const int m = sizes[0];
  const int n = sizes[1];
  const auto part = [&](int64_t first, int count, T factor, T old_factor, T* result, int ld) {
    BLAS(gemm)(CblasColMajor, a.operation, b.operation, m, n, count, pass(factor),
               a.first + (a.operation == CblasNoTrans ? first * a.ld : first), a.ld,
               b.first + (b.operation == CblasNoTrans ? first : first * b.ld), b.ld, pass(old_factor), result,
               ld);
  };
  // Up to here OpenBLAS's own blocks keep the error small, and large results need no copies.
  constexpr int kMostTerms = 8 * kTermsInBlock;
  if (sizes[2] <= kMostTerms) return part(0, sizes[2], alpha, beta, c, ldc);
  sum_in_blocks<T>(
      sizes[2], static_cast<size_t>(m) * n, alpha, beta,
      [&](int64_t first, int count, T* sums) { part(first, count, 1, 0, sums, m); },
      [&](size_t i) -> T& { return c[(i / m * ldc) + (i % m)]; });
}

// One product of the batch.
class Multiplication {
 public:
  Multiplication(const Product& product, int64_t index, Number alpha, Number beta)
      : p_(product), index_(index), alpha_(alpha), beta_(beta) {}

  void run() const {
    const bool is_plain = p_.a.type == p_.d.type && p_.b.type == p_.d.type && p_.c.type == p_.d.type &&
                          p_.c.address == p_.d.address && p_.c.ld == p_.d.ld &&
                          p_.d.operation == CUBLAS_OP_N && !p_.a.scale && !p_.b.scale && !p_.has_bias &&
                          p_.activation == Product::Activation::None;
    if (is_plain && p_.d.type == CUDA_R_32F)
      return in_place<float>(static_cast<float>(alpha_.real()), static_cast<float>(beta_.real()));
    if (is_plain && p_.d.type == CUDA_R_64F) return in_place<double>(alpha_.real(), beta_.real());
    if (p_.d.type == CUDA_C_32F) return in_place(std::complex<float>(alpha_), std::complex<float>(beta_));
    if (p_.d.type == CUDA_C_64F) return in_place(alpha_, beta_);
    p_.a.type == CUDA_R_8I || p_.a.type == CUDA_R_64F
        ? through<double>()
        : through<float>();  // a double holds every sum of bytes
  }

 private:
  template <class T>
  T* matrix(const Operand& operand, int rows, int columns) const {
    const void* first =
        p_.has_lists ? *reach(static_cast<const void* const*>(operand.address) + index_, 1) : operand.address;
    std::tie(rows, columns) = stored_size(operand.operation, rows, columns);
    return reach(static_cast<T*>(const_cast<void*>(first)) + (index_ * operand.stride), rows, columns,
                 operand.ld);
  }

  static size_t position(const Operand& operand, size_t row, size_t column) {
    return operand.operation == CUBLAS_OP_N ? (column * operand.ld) + row : (row * operand.ld) + column;
  }

  template <class T>
  void in_place(T alpha, T beta) const {
    const int k = alpha_ == 0.0 ? 0 : p_.k;
    multiply_matrices<T>({p_.m, p_.n, k}, alpha,
                         {matrix<const T>(p_.a, p_.m, k), p_.a.ld, to_blas(p_.a.operation)},
                         {matrix<const T>(p_.b, k, p_.n), p_.b.ld, to_blas(p_.b.operation)}, beta,
                         matrix<T>(p_.d, p_.m, p_.n), p_.d.ld);
  }

  template <class Real>
  std::vector<Real> load(const Operand& operand, int rows, int columns) const {
    std::vector<Real> values;
    values.reserve(static_cast<size_t>(rows) * columns);
    with_real_type(operand.type, [&]<class T>(T) {
      const T* elements = matrix<const T>(operand, rows, columns);
      for (int column = 0; column < columns; ++column) {
        for (int row = 0; row < rows; ++row)
          values.push_back(static_cast<Real>(widened(elements[position(operand, row, column)])));
      }
    });
    return values;
  }

  template <class Real>
  void store(const Operand& operand, const std::vector<Real>& values) const {
    with_real_type(operand.type, [&]<class T>(T) {
      T* elements = matrix<T>(operand, p_.m, p_.n);
      for (size_t i = 0; i < values.size(); ++i)
        elements[position(operand, i % p_.m, i / p_.m)] = narrowed<T>(values[i]);
    });
  }

  template <class T>
  void through() const {
    std::vector<T> sums =
        beta_ == 0.0 ? std::vector<T>(static_cast<size_t>(p_.m) * p_.n) : load<T>(p_.c, p_.m, p_.n);
    const int k = alpha_ == 0.0 ? 0 : p_.k;
    auto alpha = static_cast<T>(alpha_.real());
    for (const float* scale : {p_.a.scale, p_.b.scale}) alpha *= scale ? *reach(scale, 1) : 1;
    multiply_matrices<T>({p_.m, p_.n, k}, alpha, {load<T>(p_.a, p_.m, k).data(), p_.m},
                         {load<T>(p_.b, k, p_.n).data(), std::max(k, 1)}, static_cast<T>(beta_.real()),
                         sums.data(), p_.m);
    if (p_.has_bias) {
      const std::vector<T> bias = load<T>(p_.bias, p_.m, 1);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += bias[i % p_.m];
    }
    if (p_.before_activation.address) store(p_.before_activation, sums);
    for (T& x : sums) {
      // The manual's approximation of GELU.
      constexpr T kSlope = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
      if (p_.activation == Product::Activation::Gelu)
        x *= (1 + std::tanh(kSlope * (x + (T{0.044715F} * x * x * x)))) / 2;
      if (p_.activation == Product::Activation::Relu) x = std::max<T>(x, 0);
    }
    store(p_.d, sums);
  }

  const Product& p_;
  int64_t index_;
  Number alpha_, beta_;
};

}  // namespace

void multiply(const Product& product, cudaStream_t stream) {
  const Product& p = product;
  require(p.alpha && p.beta);
  check(p);
  if (p.m == 0 || p.n == 0) return;
  std::optional<std::pair<Number, Number>> on_host;
  if (p.pointer_mode == CUBLAS_POINTER_MODE_HOST)
    on_host = {number_at(p.alpha, p.scalar_type), number_at(p.beta, p.scalar_type)};
  const auto work = [p, on_host] {
    const auto on_device = [&](const void* scalar) {
      return number_at(reach(static_cast<const std::byte*>(scalar), size_of(p.scalar_type)), p.scalar_type);
    };
    const auto [alpha, beta] = on_host ? *on_host : std::pair(on_device(p.alpha), on_device(p.beta));
    for (int index = 0; index < p.batch; ++index) Multiplication(p, index, alpha, beta).run();
  };
  libs::require(enqueue(stream, work), CUBLAS_STATUS_EXECUTION_FAILED);
}

void gemm(cublasHandle_t handle, cublasOperation_t first, cublasOperation_t second,
          std::array<Count, 4> sizes, Operands operands, cublasComputeType_t compute, bool has_lists) {
  const cublasContext& context = context_of(handle);
  operands.a.operation = first;
  operands.b.operation = second;
  multiply({sizes[0], sizes[1], sizes[2], sizes[3], operands.a, operands.b, operands.c, operands.c, has_lists,
            operands.alpha, operands.beta, family_of(compute), scalar_type_of(compute, operands.c.type),
            context.pointer_mode},
           context.stream);
}

}  // namespace softwarp::libs::cublas
