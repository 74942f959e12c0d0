// What arithmetic is written with, besides C++'s operators. Here these work on plain numbers. The JIT
// overloads them for values that it writes code for, so a function that takes a template's `Value` serves
// both engines. Such a function has no branch on a value, and must be safe on any bits.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace softwarp::semantics {

template <class T>
concept Number = std::is_arithmetic_v<T>;

// The number that a Value holds in each lane.
template <class Value>
struct ElementOf : std::type_identity<Value> {};
template <class Value>
using Element = ElementOf<Value>::type;

template <class To, Number From>
constexpr To as(From value) {
  return static_cast<To>(value);
}

template <class To, Number From>
constexpr To bits_as(From value) {
  return std::bit_cast<To>(value);
}

template <Number A, Number B>
constexpr auto choose(bool condition, A if_true, B if_false) {
  return condition ? if_true : if_false;
}

template <Number T>
bool is_nan(T value) {
  return std::isnan(value);
}

template <Number T>
T magnitude(T value) {
  return std::abs(value);
}

template <Number T>
T square_root(T value) {
  return std::sqrt(value);
}

template <Number T>
T multiply_add(T a, T b, std::type_identity_t<T> c) {
  return std::fma(a, b, c);
}

enum class Integral : uint8_t { Nearest, TowardZero, Down, Up };

template <Integral kWay, Number T>
T integral(T value) {
  if constexpr (kWay == Integral::Nearest) return std::rint(value);
  if constexpr (kWay == Integral::TowardZero) return std::trunc(value);
  return kWay == Integral::Down ? std::floor(value) : std::ceil(value);
}

template <Number T>
uint32_t count_ones(T bits) {
  return std::popcount(bits);
}

template <Number T>
uint32_t leading_zeros(T bits) {
  return std::countl_zero(bits);
}

// For a divisor other than 0, 1 and -1. A double holds a 32-bit quotient exactly, and unlike integer division
// it vectorises.
template <Number T>
T divided(T a, T b) {
  if constexpr (sizeof(T) == 8) return a / b;
  return static_cast<T>(static_cast<int32_t>(static_cast<double>(a) / static_cast<double>(b)));
}

// These follow from the others.

template <class A, class B>
auto lesser(A a, B b) {
  return choose(b < a, b, a);
}

template <class A, class B>
auto greater(A a, B b) {
  return choose(a < b, b, a);
}

template <class Real>
auto bits_in(Real value) {
  return bits_as<std::conditional_t<sizeof(Element<Real>) == 8, uint64_t, uint32_t>>(value);
}

template <class Real>
Real signed_zero(Real sign) {
  return bits_as<Element<Real>>(bits_in(sign) & bits_in(Element<Real>{-0.0}));
}

}  // namespace softwarp::semantics
