// Each of cuSOLVER's results must satisfy the equation that defines it.
#include <cusolverDn.h>

#include "../numbers.h"

constexpr int kN = 6, kRoom = 1 << 16;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
constexpr cusolverEigMode_t kVectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr cudaDataType kType = CUDA_C_64F;
static cusolverDnHandle_t handle;
static cuDoubleComplex* work;
static int* info;

static Matrix diagonal(const double* device, int n) {
  const std::vector<double> values = to_host(device, n);
  return Matrix::of(n, n, [&](int i, int j) { return i == j ? values[i] : 0; });
}

static void systems(const Matrix& a, const Matrix& positive) {
  const Matrix b = Matrix::random(kN, 2), symmetric = a + a.transposed();
  cuDoubleComplex *factors = positive.device(), *x = b.device();
  int size = 0;
  CK(cusolverDnZpotrf_bufferSize(handle, kLower, kN, factors, kN, &size));
  CK(cusolverDnZpotrf(handle, kLower, kN, factors, kN, work, size, info));
  const Matrix root = Matrix::from(factors, kN, kN).lower();
  SAME(root * root.adjoint(), positive);
  CK(cusolverDnXpotrs(handle, nullptr, kLower, kN, 2, kType, factors, kN, kType, x, kN, info));
  SAME(positive * Matrix::from(x, kN, 2), b);
  CK(cusolverDnZpotrf(handle, kLower, kN, (positive * -1).device(), kN, work, size, info));
  EQ(to_host(info, 1)[0], 1);

  auto* pivots = device_zeros<int64_t>(kN);
  for (int64_t* chosen : {pivots, static_cast<int64_t*>(nullptr)}) {
    CK(cusolverDnXgetrf(handle, nullptr, kN, kN, kType, factors = a.device(), kN, chosen, kType, work, kRoom,
                        nullptr, 0, info));
    CK(cusolverDnXgetrs(handle, nullptr, CUBLAS_OP_C, kN, 2, kType, factors, kN, chosen, kType,
                        x = b.device(), kN, info));
    SAME(a.adjoint() * Matrix::from(x, kN, 2), b);
  }

  int* short_pivots = device_zeros<int>(kN);
  CK(cusolverDnZsytrf(handle, kLower, kN, factors = symmetric.device(), kN, short_pivots, work, kRoom, info));
  const std::vector<int> found = to_host(short_pivots, kN);
  CK(cusolverDnXsytrs(handle, kLower, kN, 2, kType, factors, kN,
                      to_device(std::vector<int64_t>(found.begin(), found.end())), kType, x = b.device(), kN,
                      work, kRoom, nullptr, 0, info));
  SAME(symmetric * Matrix::from(x, kN, 2), b);
  EQ(cusolverDnZgetrf(handle, kN, kN, factors, kN - 1, work, short_pivots, info),
     CUSOLVER_STATUS_INVALID_VALUE);
}

static void reflections(const Matrix& a) {
  cuDoubleComplex *q = a.device(), *tau = a.device(), *r = a.device();
  CK(cusolverDnZgeqrf(handle, kN, kN, q, kN, tau, work, kRoom, info));
  const Matrix triangle = Matrix::from(q, kN, kN).upper();
  CK(cusolverDnZunmqr(handle, CUBLAS_SIDE_LEFT, CUBLAS_OP_C, kN, kN, kN, q, kN, tau, r, kN, work, kRoom,
                      info));
  SAME(Matrix::from(r, kN, kN), triangle);
  CK(cusolverDnZungqr(handle, kN, kN, kN, q, kN, tau, work, kRoom, info));
  SAME(Matrix::from(q, kN, kN) * triangle, a);
}

static void eigenvalues(const Matrix& a, const Matrix& positive) {
  const Matrix h = a + a.adjoint();
  double* values = device_zeros<double>(kN);
  cuDoubleComplex* vectors = h.lower().device();
  CK(cusolverDnZheevd(handle, kVectors, kLower, kN, vectors, kN, values, work, kRoom, info));
  SAME(h * Matrix::from(vectors, kN, kN), Matrix::from(vectors, kN, kN) * diagonal(values, kN));
  const std::vector<double> all = to_host(values, kN);

  int found = 0;
  CK(cusolverDnZheevdx(handle, kVectors, CUSOLVER_EIG_RANGE_I, kLower, kN, vectors = h.device(), kN, 0, 0, 2,
                       4, &found, values, work, kRoom, info));
  NEAR(to_host(values, found), std::vector(all.begin() + 1, all.begin() + 4));
  SAME(h * Matrix::from(vectors, kN, 3), Matrix::from(vectors, kN, 3) * diagonal(values, 3));

  CK(cusolverDnZhegvd(handle, CUSOLVER_EIG_TYPE_1, kVectors, kLower, kN, vectors = h.device(), kN,
                      positive.device(), kN, values, work, kRoom, info));
  SAME(h * Matrix::from(vectors, kN, kN), positive * Matrix::from(vectors, kN, kN) * diagonal(values, kN));

  // A quarter turn has the eigenvalues i and -i.
  auto* pair = device_zeros<Complex>(2);
  CK(cusolverDnXgeev(handle, nullptr, CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_NOVECTOR, 2, CUDA_R_64F,
                     to_device(std::vector{0.0, 1.0, -1.0, 0.0}), 2, kType, pair, CUDA_R_64F, nullptr, 1,
                     CUDA_R_64F, nullptr, 1, CUDA_R_64F, work, kRoom, nullptr, 0, info));
  NEAR(to_host(pair, 2), std::vector{Complex(0, 1), Complex(0, -1)});
}

static void singular_values() {
  const Matrix a = Matrix::random(kN, 4), room = Matrix::random(kN, kN);
  double* values = device_zeros<double>(4);
  cuDoubleComplex *u = room.device(), *v = room.device();
  CK(cusolverDnZgesvd(handle, 'S', 'A', kN, 4, a.device(), kN, values, u, kN, v, 4, work, kRoom, nullptr,
                      info));
  SAME(Matrix::from(u, kN, 4) * diagonal(values, 4) * Matrix::from(v, 4, 4), a);
  gesvdjInfo_t options;
  CK(cusolverDnCreateGesvdjInfo(&options));
  CK(cusolverDnZgesvdj(handle, kVectors, 0, 4, kN, a.adjoint().device(), 4, values, u, 4, v, kN, work, kRoom,
                       info, options));
  SAME(Matrix::from(u, 4, 4) * diagonal(values, 4) * Matrix::from(v, kN, 4).adjoint(), a.adjoint());
  SAME(Matrix::from(v, kN, kN) * Matrix::from(v, kN, kN).adjoint(), Matrix::identity(kN));
}

int main() {
  CK(cusolverDnCreate(&handle));
  work = device_zeros<cuDoubleComplex>(kRoom);
  info = device_zeros<int>(1);
  const Matrix a = Matrix::random(kN, kN), positive = a * a.adjoint() + Matrix::identity(kN);
  systems(a, positive);
  reflections(a);
  eigenvalues(a, positive);
  singular_values();
  return ok();
}
