// Device memory whose element type is known only at run time.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <complex>
#include <span>
#include <vector>

#include "libraries/common/calls.h"

namespace softwarp::libs {

// Holds a number of any type.
using Number = std::complex<double>;

template <class T>
constexpr bool kIsComplex = requires(T value) { value.imag(); };
template <class T>
using RealOf = decltype(std::real(T{}));

template <class T>
T from_number(Number value) {
  if constexpr (kIsComplex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
T conjugate(T value) {
  if constexpr (kIsComplex<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

template <class T>
constexpr cudaDataType type_of() {
  if (std::is_same_v<T, __half>) return CUDA_R_16F;
  if (std::is_same_v<T, __nv_bfloat16>) return CUDA_R_16BF;
  if (std::is_integral_v<T>) return sizeof(T) == 4 ? CUDA_R_32I : CUDA_R_64I;
  if (kIsComplex<T>) return sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F;
  return sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
}

size_t size_of(cudaDataType type);
inline bool is_complex(cudaDataType type) {
  return type == CUDA_C_16F || type == CUDA_C_16BF || type == CUDA_C_32F || type == CUDA_C_64F;
}

// Calls visit(T{}) for the four types of BLAS.
auto with_blas_type(cudaDataType type, auto visit) {
  if (type == CUDA_R_32F) return visit(float{});
  if (type == CUDA_R_64F) return visit(double{});
  if (type == CUDA_C_32F) return visit(std::complex<float>{});
  require(type == CUDA_C_64F);
  return visit(Number{});
}

// These convert in host memory, where `step` counts elements. T is a type of BLAS, or int64_t. Narrowing
// rounds to nearest. Bytes saturate, and wider integers wrap around.
template <class T>
void widen(const void* from, cudaDataType type, int64_t step, std::span<T> to);
template <class T>
void narrow(std::span<const T> from, void* to, cudaDataType type, int64_t step);

Number number_at(const void* host, cudaDataType type);
void put_number(Number value, void* host, cudaDataType type);

// A matrix by columns, or a vector, in device memory.
struct Elements {
  const void* address;
  cudaDataType type;
  int64_t rows, columns = 1, pitch = 0;

  Elements moved_by(int64_t count) const;
  int64_t extent() const { return rows == 0 || columns == 0 ? 0 : ((columns - 1) * pitch) + rows; }
  // These two are for work that is running.
  const std::byte* to_read() const;
  std::byte* to_write() const;
};

// For work that is running: the elements as T, with the same pitch. They are in place if they have that type,
// and otherwise a copy.
template <class T>
class View {
 public:
  explicit View(const Elements& elements)
      : elements_(elements),
        host_(const_cast<std::byte*>(std::is_const_v<T> ? elements.to_read() : elements.to_write())) {
    if (is_in_place()) return;
    copy_.resize(elements.extent());
    for_each_column([&](std::span<Value> own, std::byte* theirs) { widen(theirs, elements.type, 1, own); });
  }

  T* data() const { return is_in_place() ? reinterpret_cast<T*>(host_) : const_cast<T*>(copy_.data()); }
  T& operator[](int64_t index) const { return data()[index]; }
  // Must follow any change.
  void store() {
    if (is_in_place()) return;
    for_each_column(
        [&](std::span<const Value> own, std::byte* theirs) { narrow(own, theirs, elements_.type, 1); });
  }

 private:
  using Value = std::remove_const_t<T>;

  bool is_in_place() const { return elements_.type == type_of<Value>(); }
  void for_each_column(auto visit) {
    for (int64_t column = 0; !copy_.empty() && column < elements_.columns; ++column) {
      const int64_t first = column * elements_.pitch;
      visit(std::span(copy_).subspan(first, elements_.rows), host_ + (first * size_of(elements_.type)));
    }
  }

  Elements elements_;
  std::byte* host_;
  std::vector<Value> copy_;
};

// A factor such as alpha. On the host it is read at once, and on the device when its turn comes.
class Factor {
 public:
  Factor(const void* address, cudaDataType type, bool is_on_host);
  Number get() const;

 private:
  const void* on_device_ = nullptr;
  cudaDataType type_;
  Number value_;
};

}  // namespace softwarp::libs
