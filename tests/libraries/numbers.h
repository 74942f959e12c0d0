// Plain matrix algebra on the host, as the reference for the libraries.
#pragma once
#include <cuComplex.h>

#include <cmath>
#include <complex>
#include <functional>

#include "../common/check.h"

using Complex = std::complex<double>;

inline double random_real() {
  static u64 next = 0;
  return (static_cast<double>(noise(next++) % 2001) / 1000) - 1;
}

template <class T = double>
std::vector<T> random_values(size_t count) {
  std::vector<T> values(count);
  for (T& value : values) {
    if constexpr (std::is_same_v<T, Complex>) {
      value = {random_real(), random_real()};
    } else {
      value = static_cast<T>(random_real());
    }
  }
  return values;
}

template <class G, class W>
void check_near(const std::vector<G>& got, const std::vector<W>& want, double tolerance, int line) {
  check_eq(got.size(), want.size(), "the size", -1, line);
  for (size_t i = 0; i < got.size(); ++i)
    check_eq(std::abs(Complex(got[i]) - Complex(want[i])) <= tolerance, true, "nearness", static_cast<s64>(i),
             line);
}
#define NEAR(got, ...) check_near(got, __VA_ARGS__, 1e-9, __LINE__)
#define WITHIN(tolerance, got, ...) check_near(got, __VA_ARGS__, tolerance, __LINE__)

// By columns, with no gaps.
struct Matrix {
  int rows, columns;
  std::vector<Complex> values;

  static Matrix of(int rows, int columns, const std::function<Complex(int, int)>& element) {
    Matrix matrix{rows, columns, {}};
    for (int i = 0; i < rows * columns; ++i) matrix.values.push_back(element(i % rows, i / rows));
    return matrix;
  }
  static Matrix random(int rows, int columns) {
    return {rows, columns, random_values<Complex>(size_t{1} * rows * columns)};
  }
  static Matrix identity(int n) { return of(n, n, std::equal_to<>()); }
  static Matrix from(const void* device, int rows, int columns) {
    return {rows, columns, to_host(static_cast<const Complex*>(device), size_t{1} * rows * columns)};
  }

  Complex operator()(int row, int column) const { return values[(column * rows) + row]; }
  cuDoubleComplex* device() const { return reinterpret_cast<cuDoubleComplex*>(to_device(values)); }
  Matrix transposed() const {
    return of(columns, rows, [&](int i, int j) { return (*this)(j, i); });
  }
  Matrix adjoint() const {
    return of(columns, rows, [&](int i, int j) { return std::conj((*this)(j, i)); });
  }
  // The diagonals from `below` under the main one to `above` over it.
  Matrix band(int below, int above) const {
    return of(rows, columns,
              [&](int i, int j) { return i - j <= below && j - i <= above ? (*this)(i, j) : 0; });
  }
  Matrix lower() const { return band(rows, 0); }
  Matrix upper() const { return band(0, columns); }
  Matrix operator+(const Matrix& b) const {
    return of(rows, columns, [&](int i, int j) { return (*this)(i, j) + b(i, j); });
  }
  Matrix operator*(Complex factor) const {
    return of(rows, columns, [&](int i, int j) { return (*this)(i, j) * factor; });
  }
  Matrix operator*(const Matrix& b) const {
    return of(rows, b.columns, [&](int i, int j) {
      Complex sum;
      for (int k = 0; k < columns; ++k) sum += (*this)(i, k) * b(k, j);
      return sum;
    });
  }
};
#define SAME(got, want) NEAR((got).values, (want).values)
