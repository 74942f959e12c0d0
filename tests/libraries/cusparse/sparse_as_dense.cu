// cuSPARSE against the same algebra on dense matrices.
#include <cusparse.h>

#include "../numbers.h"

constexpr int kN = 6;
constexpr cusparseOperation_t kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE,
                              kAdjoint = CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
constexpr cudaDataType kType = CUDA_C_64F;
constexpr cusparseIndexType_t kInt = CUSPARSE_INDEX_32I;
constexpr Complex kAlpha(0.5, -1), kBeta(2, 0.25), kZero;
static cusparseHandle_t handle;
static void* buffer;

// Its indices count from 1.
struct Rows {
  explicit Rows(const Matrix& a) {
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < a.columns; ++j) {
        if (a(i, j) == 0.0) continue;
        rows.push_back(i + 1);
        columns.push_back(j + 1);
        values.push_back(a(i, j));
      }
      offsets.push_back(static_cast<int>(values.size()) + 1);
    }
  }
  std::vector<int> offsets = {1}, rows, columns;
  std::vector<Complex> values;
};

static cusparseSpMatDescr_t sparse(const Matrix& a, cusparseFormat_t format = CUSPARSE_FORMAT_CSR) {
  const Rows own(format == CUSPARSE_FORMAT_CSC ? a.transposed() : a);
  const auto count = static_cast<int64_t>(own.values.size());
  cusparseSpMatDescr_t matrix;
  if (format == CUSPARSE_FORMAT_COO) {
    CK(cusparseCreateCoo(&matrix, kN, kN, count, to_device(own.rows), to_device(own.columns),
                         to_device(own.values), kInt, CUSPARSE_INDEX_BASE_ONE, kType));
  } else {
    CK((format == CUSPARSE_FORMAT_CSC ? cusparseCreateCsc : cusparseCreateCsr)(
        &matrix, kN, kN, count, to_device(own.offsets), to_device(own.columns), to_device(own.values), kInt,
        kInt, CUSPARSE_INDEX_BASE_ONE, kType));
  }
  return matrix;
}

// It is stored by rows.
static cusparseDnMatDescr_t dense(const Matrix& a) {
  cusparseDnMatDescr_t matrix;
  CK(cusparseCreateDnMat(&matrix, a.rows, a.columns, a.columns, a.transposed().device(), kType,
                         CUSPARSE_ORDER_ROW));
  return matrix;
}

static Matrix read(cusparseDnMatDescr_t matrix, int columns = kN) {
  void* values;
  CK(cusparseDnMatGetValues(matrix, &values));
  return Matrix::from(values, columns, kN).transposed();
}

static Matrix read(cusparseSpMatDescr_t matrix) {
  cusparseDnMatDescr_t whole = dense(Matrix::random(kN, kN));
  CK(cusparseSparseToDense(handle, matrix, whole, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, buffer));
  return read(whole);
}

static void give_room(cusparseSpMatDescr_t matrix) {
  CK(cusparseCsrSetPointers(matrix, device_zeros<int>(kN + 1), device_zeros<int>(size_t{kN} * kN),
                            device_zeros<Complex>(size_t{kN} * kN)));
}

static void products(const Matrix& a) {
  const Matrix b = Matrix::random(kN, 3), c = Matrix::random(kN, 3);
  for (const cusparseFormat_t format : {CUSPARSE_FORMAT_CSR, CUSPARSE_FORMAT_CSC, CUSPARSE_FORMAT_COO}) {
    cusparseDnMatDescr_t result = dense(c);
    CK(cusparseSpMM(handle, kAdjoint, kPlain, &kAlpha, sparse(a, format), dense(b), &kBeta, result, kType,
                    CUSPARSE_SPMM_ALG_DEFAULT, buffer));
    SAME(read(result, 3), a.adjoint() * b * kAlpha + c * kBeta);
  }
  cusparseSpMatDescr_t result = sparse(a);
  CK(cusparseSDDMM(handle, kPlain, CUSPARSE_OPERATION_TRANSPOSE, &kAlpha, dense(b), dense(c), &kBeta, result,
                   kType, CUSPARSE_SDDMM_ALG_DEFAULT, buffer));
  SAME(read(result), (b * c.transposed() * kAlpha).band(2, 1) + a * kBeta);

  cusparseSpGEMMDescr_t state;
  size_t size = 0;
  CK(cusparseSpGEMM_createDescr(&state));
  CK(cusparseSpGEMM_workEstimation(handle, kPlain, kPlain, &kAlpha, sparse(a), sparse(a), &kZero, result,
                                   kType, CUSPARSE_SPGEMM_DEFAULT, state, &size, buffer));
  CK(cusparseSpGEMM_compute(handle, kPlain, kPlain, &kAlpha, sparse(a), sparse(a), &kZero, result, kType,
                            CUSPARSE_SPGEMM_DEFAULT, state, &size, buffer));
  give_room(result);
  CK(cusparseSpGEMM_copy(handle, kPlain, kPlain, &kAlpha, sparse(a), sparse(a), &kZero, result, kType,
                         CUSPARSE_SPGEMM_DEFAULT, state));
  SAME(read(result), a * a * kAlpha);

  CK(cusparseDenseToSparse_analysis(handle, dense(a), result, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, buffer));
  CK(cusparseDenseToSparse_convert(handle, dense(a), result, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, buffer));
  SAME(read(result), a);
}

// What lies outside the triangle is ignored.
static void solves(const Matrix& a) {
  const Matrix b = Matrix::random(kN, 3);
  cusparseDnMatDescr_t x = dense(b);
  cusparseSpSMDescr_t state;
  CK(cusparseSpSM_createDescr(&state));
  CK(cusparseSpSM_analysis(handle, kAdjoint, kPlain, &kAlpha, sparse(a), x, x, kType,
                           CUSPARSE_SPSM_ALG_DEFAULT, state, buffer));
  CK(cusparseSpSM_solve(handle, kAdjoint, kPlain, &kAlpha, sparse(a), x, x, kType, CUSPARSE_SPSM_ALG_DEFAULT,
                        state));
  SAME(a.lower().adjoint() * read(x, 3), b * kAlpha);
}

// The matrix ((1 2 0 0) (3 4 0 0) (5 6 7 8) (9 1 2 3)) in blocks of two, by rows.
static void older_routines() {
  const double* values = to_device(std::vector<double>{1, 2, 3, 4, 5, 6, 9, 1, 7, 8, 2, 3});
  const int *offsets = to_device(std::vector{0, 1, 3}), *columns = to_device(std::vector{0, 0, 1});
  double *x = to_device(std::vector<double>{1, 1, 1, -1}), *y = device_zeros<double>(4);
  const double one = 1, zero = 0;
  cusparseMatDescr_t general;
  CK(cusparseCreateMatDescr(&general));
  CK(cusparseDbsrmv(handle, CUSPARSE_DIRECTION_ROW, kPlain, 2, 2, 3, &one, general, values, offsets, columns,
                    2, x, &zero, y));
  NEAR(to_host(y, 4), std::vector<double>{3, 7, 10, 9});

  int *rows = to_device(std::vector{2, 0, 2, 0}), *others = to_device(std::vector{1, 3, 0, 2}),
      *order = device_zeros<int>(4), *starts = device_zeros<int>(4);
  CK(cusparseCreateIdentityPermutation(handle, 4, order));
  CK(cusparseXcoosortByRow(handle, 3, 4, 4, rows, others, order, buffer));
  NEAR(to_host(order, 4), std::vector{3, 1, 2, 0});
  CK(cusparseXcoo2csr(handle, rows, 4, 3, starts, CUSPARSE_INDEX_BASE_ZERO));
  NEAR(to_host(starts, 4), std::vector{0, 2, 2, 4});
}

int main() {
  CK(cusparseCreate(&handle));
  buffer = device_zeros<char>(1 << 20);
  const Matrix a = Matrix::random(kN, kN).band(2, 1);
  products(a);
  solves(a);
  older_routines();
  return ok();
}
