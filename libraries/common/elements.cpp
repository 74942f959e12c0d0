#include "libraries/common/elements.h"

#include <cuda_fp8.h>

#include <algorithm>

namespace softwarp::libs {
namespace {

// std::complex is only for the standard floats.
template <class Part>
struct ComplexOf {
  Part re, im;
};

template <class Visit>
auto with_element_type(cudaDataType type, Visit visit) {
  switch (type) {
    case CUDA_R_8I: return visit(int8_t{});
    case CUDA_R_8U: return visit(uint8_t{});
    case CUDA_R_16U: return visit(uint16_t{});
    case CUDA_R_32I: return visit(int32_t{});
    case CUDA_R_64I: return visit(int64_t{});
    case CUDA_R_8F_E4M3: return visit(__nv_fp8_e4m3{});
    case CUDA_R_8F_E5M2: return visit(__nv_fp8_e5m2{});
    case CUDA_R_16F: return visit(__half{});
    case CUDA_R_16BF: return visit(__nv_bfloat16{});
    case CUDA_R_32F: return visit(float{});
    case CUDA_R_64F: return visit(double{});
    case CUDA_C_16F: return visit(ComplexOf<__half>{});
    case CUDA_C_16BF: return visit(ComplexOf<__nv_bfloat16>{});
    case CUDA_C_32F: return visit(ComplexOf<float>{});
    case CUDA_C_64F: return visit(ComplexOf<double>{});
    default: lack(text("the data type {}", static_cast<int>(type)));
  }
}

template <class To, class From>
To converted(From value) {
  if constexpr (requires { value.re; }) {
    return from_number<To>({converted<double>(value.re), converted<double>(value.im)});
  } else if constexpr (requires(To to) { to.re; }) {
    using Part = decltype(To::re);
    return {converted<Part>(std::real(value)), converted<Part>(std::imag(value))};
  } else if constexpr (kIsComplex<From>) {
    return converted<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return converted<RealOf<To>>(value);
  } else if constexpr (!std::is_arithmetic_v<From>) {
    return converted<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From> && sizeof(To) == 1) {
    using Limits = std::numeric_limits<To>;
    return static_cast<To>(std::lrint(std::clamp<From>(value, Limits::min(), Limits::max())));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return static_cast<To>(std::llrint(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

size_t size_of(cudaDataType type) {
  return with_element_type(type, [](auto element) { return sizeof element; });
}

template <class T>
void widen(const void* from, cudaDataType type, int64_t step, std::span<T> to) {
  with_element_type(type, [&]<class Element>(Element) {
    const auto* next = static_cast<const Element*>(from);
    for (T& value : to) value = converted<T>(*std::exchange(next, next + step));
  });
}

template <class T>
void narrow(std::span<const T> from, void* to, cudaDataType type, int64_t step) {
  with_element_type(type, [&]<class Element>(Element) {
    auto* next = static_cast<Element*>(to);
    for (const T& value : from) *std::exchange(next, next + step) = converted<Element>(value);
  });
}

#define CONVERT(T)                                                       \
  template void widen(const void*, cudaDataType, int64_t, std::span<T>); \
  template void narrow(std::span<const T>, void*, cudaDataType, int64_t)
CONVERT(int64_t);
CONVERT(float);
CONVERT(double);
CONVERT(std::complex<float>);
CONVERT(Number);
#undef CONVERT

Number number_at(const void* host, cudaDataType type) {
  Number value;
  widen(host, type, 1, std::span<Number>(&value, 1));
  return value;
}

void put_number(Number value, void* host, cudaDataType type) {
  narrow(std::span<const Number>(&value, 1), host, type, 1);
}

Elements Elements::moved_by(int64_t count) const {
  return {static_cast<const std::byte*>(address) + (count * static_cast<int64_t>(size_of(type))), type, rows,
          columns, pitch};
}

const std::byte* Elements::to_read() const {
  return reach(static_cast<const std::byte*>(address), rows * size_of(type), columns, pitch * size_of(type));
}

std::byte* Elements::to_write() const {
  return reach(static_cast<std::byte*>(const_cast<void*>(address)), rows * size_of(type), columns,
               pitch * size_of(type));
}

Factor::Factor(const void* address, cudaDataType type, bool is_on_host) : type_(type) {
  require(address != nullptr);
  if (is_on_host) {
    value_ = number_at(address, type);
  } else {
    on_device_ = address;
  }
}

Number Factor::get() const {
  return on_device_ ? number_at(Elements{on_device_, type_, 1}.to_read(), type_) : value_;
}

}  // namespace softwarp::libs
