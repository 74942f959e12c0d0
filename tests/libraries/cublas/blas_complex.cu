// cuBLAS's structured, mixed and batched routines against their definitions in the manual.
#include <cublas_v2.h>

#include "../numbers.h"

constexpr int kN = 5;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
static cublasHandle_t handle;
static const cuDoubleComplex kAlpha = {0.5, -1}, kBeta = {2, 0.25};
constexpr Complex kA(0.5, -1), kB(2, 0.25);

// The lower triangle, column after column.
static Matrix packed(const Matrix& a) {
  Matrix result{kN * (kN + 1) / 2, 1, {}};
  for (int i = 0; i < kN * kN; ++i) {
    if (i % kN >= i / kN) result.values.push_back(a.values[i]);
  }
  return result;
}

// Each diagonal becomes a row.
static cuDoubleComplex* banded(const Matrix& a, int below, int above) {
  return Matrix::of(
             below + above + 1, kN,
             [&](int i, int j) { return i + j >= above && i + j - above < kN ? a(i + j - above, j) : 0; })
      .device();
}

template <class Call>
static Matrix after(const Matrix& before, Call call) {
  cuDoubleComplex* device = before.device();
  CK(call(device));
  return Matrix::from(device, before.rows, before.columns);
}
#define AFTER(before, ...) after(before, [&](cuDoubleComplex* out) { return __VA_ARGS__; })

static void level_two() {
  const Matrix a = Matrix::random(kN, kN), x = Matrix::random(kN, 1), y = Matrix::random(kN, 1);
  const Matrix h = a + a.adjoint(), s = a + a.transposed();
  SAME(AFTER(y, cublasZgbmv(handle, CUBLAS_OP_C, kN, kN, 2, 1, &kAlpha, banded(a, 2, 1), 4, x.device(), 1,
                            &kBeta, out, 1)),
       a.band(2, 1).adjoint() * x * kA + y * kB);
  SAME(AFTER(y,
             cublasZhemv(handle, kLower, kN, &kAlpha, h.lower().device(), kN, x.device(), 1, &kBeta, out, 1)),
       h * x * kA + y * kB);
  SAME(AFTER(y,
             cublasZsymv(handle, kLower, kN, &kAlpha, s.lower().device(), kN, x.device(), 1, &kBeta, out, 1)),
       s * x * kA + y * kB);
  SAME(AFTER(y,
             cublasZhbmv(handle, kLower, kN, 2, &kAlpha, banded(h, 2, 0), 3, x.device(), 1, &kBeta, out, 1)),
       h.band(2, 2) * x * kA + y * kB);
  SAME(AFTER(y, cublasZhpmv(handle, kLower, kN, &kAlpha, packed(h).device(), x.device(), 1, &kBeta, out, 1)),
       h * x * kA + y * kB);
  SAME(AFTER(h, cublasZher(handle, kLower, kN, &kAlpha.x, x.device(), 1, out, kN)).lower(),
       (h + x * x.adjoint() * 0.5).lower());
  SAME(AFTER(s, cublasZsyr(handle, kLower, kN, &kAlpha, x.device(), 1, out, kN)).lower(),
       (s + x * x.transposed() * kA).lower());
  const Matrix twice = h + x * y.adjoint() * kA + y * x.adjoint() * std::conj(kA);
  SAME(AFTER(h, cublasZher2(handle, kLower, kN, &kAlpha, x.device(), 1, y.device(), 1, out, kN)).lower(),
       twice.lower());
  SAME(AFTER(packed(h), cublasZhpr2(handle, kLower, kN, &kAlpha, x.device(), 1, y.device(), 1, out)),
       packed(twice));
  SAME(AFTER(x, cublasZtbmv(handle, kLower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, kN, 2, banded(a, 2, 0), 3, out,
                            1)),
       a.band(2, 0) * x);
  SAME(a.lower() * AFTER(x, cublasZtpsv(handle, kLower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, kN,
                                        packed(a).device(), out, 1)),
       x);
  SAME(AFTER(packed(h), cublasZtrttp(handle, kLower, kN, a.device(), kN, out)), packed(a));
}

static void level_three() {
  const Matrix a = Matrix::random(kN, kN), b = Matrix::random(kN, kN), h = a + a.adjoint(),
               x = Matrix::random(kN, 1);
  SAME(AFTER(a, cublasZhemm(handle, CUBLAS_SIDE_RIGHT, kLower, kN, kN, &kAlpha, h.lower().device(), kN,
                            b.device(), kN, &kBeta, out, kN)),
       b * h * kA + a * kB);
  SAME(
      AFTER(h, cublasZherk(handle, kLower, CUBLAS_OP_C, kN, kN, &kAlpha.x, b.device(), kN, &kBeta.x, out, kN))
          .lower(),
      (b.adjoint() * b * 0.5 + h * 2).lower());
  SAME(AFTER(a, cublasZsyr2k(handle, kLower, CUBLAS_OP_N, kN, kN, &kAlpha, h.device(), kN, b.device(), kN,
                             &kBeta, out, kN))
           .lower(),
       ((h * b.transposed() + b * h.transposed()) * kA + a * kB).lower());
  SAME(AFTER(a, cublasZsyrkx(handle, kLower, CUBLAS_OP_T, kN, kN, &kAlpha, h.device(), kN, b.device(), kN,
                             &kBeta, out, kN))
           .lower(),
       (h.transposed() * b * kA + a * kB).lower());
  SAME(AFTER(h, cublasZtrmm(handle, CUBLAS_SIDE_LEFT, kLower, CUBLAS_OP_C, CUBLAS_DIAG_NON_UNIT, kN, kN,
                            &kAlpha, a.device(), kN, b.device(), kN, out, kN)),
       a.lower().adjoint() * b * kA);
  SAME(AFTER(h, cublasZgeam(handle, CUBLAS_OP_C, CUBLAS_OP_T, kN, kN, &kAlpha, a.device(), kN, &kBeta,
                            b.device(), kN, out, kN)),
       a.adjoint() * kA + b.transposed() * kB);
  SAME(AFTER(h, cublasZdgmm(handle, CUBLAS_SIDE_RIGHT, kN, kN, a.device(), kN, x.device(), 1, out, kN)),
       Matrix::of(kN, kN, [&](int i, int j) { return a(i, j) * x(j, 0); }));
  EQ(cublasZherk(handle, kLower, CUBLAS_OP_T, kN, kN, &kAlpha.x, b.device(), kN, &kBeta.x, h.device(), kN),
     CUBLAS_STATUS_INVALID_VALUE);

  // Large enough to be cut into strips, in both directions.
  for (const auto& shape : {std::pair(1100, 70), {70, 1100}, {4000, 1}}) {
    const int m = shape.first, n = shape.second;
    const Matrix left = Matrix::random(130, m), right = Matrix::random(130, n), c = Matrix::random(m, n);
    SAME(AFTER(c, cublasZgemm(handle, CUBLAS_OP_C, CUBLAS_OP_N, m, n, 130, &kAlpha, left.device(), 130,
                              right.device(), 130, &kBeta, out, m)),
         left.adjoint() * right * kA + c * kB);
  }
}

static cuDoubleComplex** list_of(cuDoubleComplex* first) { return to_device(std::vector{first}); }

static void factorizations() {
  const Matrix a = Matrix::random(kN, kN), b = Matrix::random(kN, 2), tall = Matrix::random(kN, 3);
  cuDoubleComplex** factors = list_of(a.device());
  int *pivots = device_zeros<int>(kN), *infos = device_zeros<int>(1), info = -1;
  CK(cublasZgetrfBatched(handle, kN, factors, kN, pivots, infos, 1));
  SAME(a * AFTER(b, cublasZgetrsBatched(handle, CUBLAS_OP_N, kN, 2, factors, kN, pivots, list_of(out), kN,
                                        &info, 1)),
       b);
  SAME(a * AFTER(a, cublasZgetriBatched(handle, kN, factors, kN, pivots, list_of(out), kN, infos, 1)),
       Matrix::identity(kN));
  SAME(a * AFTER(a, cublasZmatinvBatched(handle, kN, list_of(a.device()), kN, list_of(out), kN, infos, 1)),
       Matrix::identity(kN));
  SAME(a.lower() *
           AFTER(b, cublasZtrsmBatched(handle, CUBLAS_SIDE_LEFT, kLower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                                       kN, 2, &kAlpha, list_of(a.device()), kN, list_of(out), kN, 1)),
       b * kA);
  const Matrix r =
      AFTER(a, cublasZgeqrfBatched(handle, kN, kN, list_of(out), kN, list_of(b.device()), &info, 1)).upper();
  SAME(r.adjoint() * r, a.adjoint() * a);
  const Matrix solved = AFTER(b, cublasZgelsBatched(handle, CUBLAS_OP_N, kN, 3, 2, list_of(tall.device()), kN,
                                                    list_of(out), kN, &info, infos, 1));
  SAME(tall.adjoint() * tall * Matrix::of(3, 2, solved), tall.adjoint() * b);
  EQ(info, 0);
  CK(cublasZgeqrfBatched(handle, 0, kN, nullptr, 1, nullptr, &info, 3));
  CK(cudaDeviceSynchronize());
}

static void mixed_types() {
  const __half* x = to_device(std::vector<__half>{1.0F, 2.0F, 2.0F});
  __half* y = to_device(std::vector<__half>{4.0F, 5.0F, 6.0F});
  const float two = 2;
  __half result;
  CK(cublasDotEx(handle, 3, x, CUDA_R_16F, -1, y, CUDA_R_16F, 1, &result, CUDA_R_16F, CUDA_R_32F));
  EQ(bits(__half2float(result)), bits(24.0F));
  CK(cublasNrm2Ex(handle, 3, x, CUDA_R_16F, 1, &result, CUDA_R_16F, CUDA_R_32F));
  EQ(bits(__half2float(result)), bits(3.0F));
  CK(cublasAxpyEx(handle, 3, &two, CUDA_R_32F, x, CUDA_R_16F, 1, y, CUDA_R_16F, 1, CUDA_R_32F));
  CK(cublasScalEx(handle, 2, &two, CUDA_R_32F, y, CUDA_R_16F, 2, CUDA_R_32F));
  const std::vector<__half> sums = to_host(y, 3);
  NEAR(std::vector<float>(sums.begin(), sums.end()), std::vector{12.0, 9.0, 20.0});
}

int main() {
  CK(cublasCreate(&handle));
  level_two();
  level_three();
  factorizations();
  mixed_types();
  return ok();
}
