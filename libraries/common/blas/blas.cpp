#include "libraries/common/blas/blas.h"

#include <utility>

#include "libraries/common/blas/sums.h"

namespace softwarp::libs {
namespace {

template <class T>
Operand<T> from(Operand<T> matrix, int64_t row, int64_t column) {
  matrix.first += matrix.operation == CblasNoTrans ? row + (column * matrix.ld) : column + (row * matrix.ld);
  return matrix;
}

template <class T>
void multiply_once(int m, int n, int k, T alpha, Operand<T> a, Operand<T> b, T beta, T* c, int ldc) {
  // GEMM would first copy all of A, which takes longer than the product with one column.
  if (n == 1 && k > 0 && b.operation != CblasConjTrans) {
    const auto [rows, columns] = a.operation == CblasNoTrans ? std::pair(m, k) : std::pair(k, m);
    if (beta == T{}) std::fill_n(c, m, T{});
    return BLAS(gemv)(CblasColMajor, a.operation, rows, columns, pass(alpha), a.first, Count(a.ld), b.first,
                      b.operation == CblasNoTrans ? 1 : Count(b.ld).value, pass(beta), c, 1);
  }
  BLAS(gemm)(CblasColMajor, a.operation, b.operation, m, n, k, pass(alpha), a.first, Count(a.ld), b.first,
             Count(b.ld), pass(beta), c, ldc);
}

template <class T>
void multiply_tile(int m, int n, int k, T alpha, Operand<T> a, Operand<T> b, T beta, T* c, int ldc) {
  // Up to here OpenBLAS's own blocks keep the error small, and large results need no copies.
  if (k <= (n == 1 ? 1 : 8) * kTermsInBlock) return multiply_once(m, n, k, alpha, a, b, beta, c, ldc);
  sum_in_blocks<T>(
      k, static_cast<size_t>(m) * n, alpha, beta,
      [&](int64_t first, int count, T* sums) {
        multiply_once<T>(m, n, count, 1, from(a, 0, first), from(b, first, 0), 0, sums, m);
      },
      [&](size_t i) -> T& { return c[(i / m * ldc) + (i % m)]; });
}

}  // namespace

Count::Count(int64_t number) : value(static_cast<int>(number)) {
  if (!std::in_range<int>(number)) lack("sizes of more than 31 bits");
}

CBLAS_TRANSPOSE to_blas(cublasOperation_t operation) {
  return std::array{CblasNoTrans, CblasTrans, CblasConjTrans}[at_most(operation, CUBLAS_OP_C)];
}

CBLAS_UPLO to_blas(cublasFillMode_t fill) {
  return at_most(fill, CUBLAS_FILL_MODE_UPPER) == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

CBLAS_DIAG to_blas(cublasDiagType_t diagonal) {
  return at_most(diagonal, CUBLAS_DIAG_UNIT) == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit;
}

CBLAS_SIDE to_blas(cublasSideMode_t side) {
  return at_most(side, CUBLAS_SIDE_RIGHT) == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight;
}

// The result is cut across its longer side. Each strip copies the other factor again, so it must not be
// narrow.
template <class T>
void multiply_matrices(std::array<int64_t, 3> sizes, T alpha, Operand<T> a, Operand<T> b, T beta, T* c,
                       int64_t ldc) {
  constexpr int64_t kNarrowest = 256, kLeastWork = 1 << 22, kMostStrips = 16, kAlignment = 16;
  const Count m = sizes[0], n = sizes[1], k = sizes[2];
  if (m == 0 || n == 0) return;
  const int64_t length = std::max<int>(m, n);
  // Reading the long factor costs as much as a product with 16 columns.
  const double work = static_cast<double>(length) * std::max(std::min<int>(m, n), 16) * k;
  const auto strips = static_cast<int64_t>(std::bit_floor<uint64_t>(std::clamp<int64_t>(
      static_cast<int64_t>(std::min<double>(work / kLeastWork, static_cast<double>(length) / kNarrowest)), 1,
      kMostStrips)));
  const auto start = [&](int64_t strip) {
    return strip == strips ? length : length * strip / strips / kAlignment * kAlignment;
  };
  parallel_for(strips, [&](int64_t strip) {
    const int64_t first = start(strip);
    const Count width = start(strip + 1) - first;
    if (m >= n)
      return multiply_tile<T>(width, n, k, alpha, from(a, first, 0), b, beta, c + first, Count(ldc));
    multiply_tile<T>(m, width, k, alpha, a, from(b, 0, first), beta, c + (first * ldc), Count(ldc));
  });
}

#define MULTIPLY(T)                                                                     \
  template void multiply_matrices(std::array<int64_t, 3>, T, Operand<T>, Operand<T>, T, \
                                  std::add_pointer_t<T>, int64_t)
MULTIPLY(float);
MULTIPLY(double);
MULTIPLY(std::complex<float>);
MULTIPLY(Number);
#undef MULTIPLY

}  // namespace softwarp::libs
