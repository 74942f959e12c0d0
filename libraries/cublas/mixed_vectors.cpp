#include "libraries/cublas/mixed_vectors.h"

namespace softwarp::libs::cublas {
namespace {

// A vector as BLAS takes it. For work that is running.
struct MixedVector {
  const void* address;
  cudaDataType type;
  int size, step;

  Elements elements() const {
    return std::abs(step) == 1 ? Elements{address, type, size}
                               : Elements{address, type, 1, size, std::abs(step)};
  }
  size_t first_byte() const { return step < 0 ? (elements().extent() - 1) * size_of(type) : 0; }

  std::vector<Number> read() const {
    std::vector<Number> values(std::max(size, 0));
    if (size > 0) widen<Number>(elements().to_read() + first_byte(), type, step, values);
    return values;
  }
  void write(std::span<const Number> values) const {
    narrow(values, elements().to_write() + first_byte(), type, step);
  }
};

cudaDataType real_part_of(cudaDataType type) {
  if (type == CUDA_C_32F) return CUDA_R_32F;
  return type == CUDA_C_64F ? CUDA_R_64F : type;
}

// The manual's tables: 16-bit floats are computed with in 32 bits, and the types of BLAS as themselves.
void check_types(bool others_fit, cudaDataType stored, cudaDataType execution) {
  const bool is_short = stored == CUDA_R_16F || stored == CUDA_R_16BF;
  const bool is_of_blas = real_part_of(stored) == CUDA_R_32F || real_part_of(stored) == CUDA_R_64F;
  demand(others_fit && (is_short ? execution == CUDA_R_32F : is_of_blas && execution == stored),
         "the manual lists no such combination of types");
}

void give_number(cublasHandle_t handle, void* result, cudaDataType type,
                 const std::function<Number()>& compute) {
  require(result != nullptr);
  if (has_host_scalars(handle))
    return enqueue_and_wait(handle->stream, [=] { put_number(compute(), result, type); });
  run(handle, [=] { put_number(compute(), Elements{result, type, 1}.to_write(), type); });
}

}  // namespace

void mixed_dot(bool conjugates, cublasHandle_t handle, Count n, const void* x, cudaDataType x_type,
               Count incx, const void* y, cudaDataType y_type, Count incy, void* result,
               cudaDataType result_type, cudaDataType execution) {
  check_types(x_type == y_type && x_type == result_type, x_type, execution);
  give_number(handle, result, result_type, [=] {
    const std::vector<Number> left = MixedVector{x, x_type, n, incx}.read();
    const std::vector<Number> right = MixedVector{y, y_type, n, incy}.read();
    Number sum;
    for (size_t i = 0; i < left.size(); ++i)
      sum += is_complex(x_type) ? (conjugates ? std::conj(left[i]) : left[i]) * right[i]
                                : left[i].real() * right[i].real();
    return sum;
  });
}

void nrm2_ex(cublasHandle_t handle, Count n, const void* x, cudaDataType type, Count incx, void* result,
             cudaDataType result_type, cudaDataType execution) {
  check_types(result_type == real_part_of(type), result_type, real_part_of(execution));
  give_number(handle, result, result_type, [=] {
    const std::vector<Number> values = MixedVector{x, type, incx > 0 ? n.value : 0, incx}.read();
    return cblas_dznrm2(static_cast<int>(values.size()), values.data(), 1);
  });
}

void axpy_ex(cublasHandle_t handle, Count n, const void* alpha, cudaDataType alpha_type, const void* x,
             cudaDataType x_type, Count incx, void* y, cudaDataType y_type, Count incy,
             cudaDataType execution) {
  check_types(x_type == y_type && alpha_type == execution, x_type, execution);
  if (n <= 0) return;
  run(handle, [=, factor = Factor(alpha, alpha_type, has_host_scalars(handle))] {
    const MixedVector result{y, y_type, n, incy};
    const std::vector<Number> terms = MixedVector{x, x_type, n, incx}.read();
    std::vector<Number> sums = result.read();
    const Number by = factor.get();
    for (int i = 0; i < n; ++i) sums[i] += is_complex(x_type) ? by * terms[i] : by.real() * terms[i].real();
    result.write(sums);
  });
}

void scal_ex(cublasHandle_t handle, Count n, const void* alpha, cudaDataType alpha_type, void* x,
             cudaDataType type, Count incx, cudaDataType execution) {
  check_types(alpha_type == execution, type, execution);
  if (n <= 0 || incx <= 0) return;
  run(handle, [=, factor = Factor(alpha, alpha_type, has_host_scalars(handle))] {
    const MixedVector vector{x, type, n, incx};
    std::vector<Number> values = vector.read();
    const Number by = factor.get();
    for (Number& value : values) value = is_complex(type) ? by * value : by.real() * value.real();
    vector.write(values);
  });
}

}  // namespace softwarp::libs::cublas
