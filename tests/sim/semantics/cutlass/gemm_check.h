// Compares a CUTLASS product with one on the host, on random data.
#pragma once

#include <cutlass/cutlass.h>
#include <cutlass/layout/matrix.h>

#include <cmath>

#include "../../../common/check.h"

struct Problem {
  int m, n, k;
};

template <class Element, class Layout>
class Matrix {
 public:
  // Integers take their whole range, and other types lie between -1 and 1.
  Matrix(int rows, int columns, u64 seed) : layout_(Layout::packed({rows, columns})) {
    for (s64 i = 0; i < s64{rows} * columns; ++i) {
      const u64 random = noise((seed << 32) + i);
      if constexpr (std::is_integral_v<Element>) {
        host_.push_back(static_cast<int8_t>(random));
      } else {
        host_.emplace_back((static_cast<float>(random >> 40) * 0x1p-23F) - 1);
      }
    }
    device_ = to_device(host_);
  }
  ~Matrix() { cudaFree(device_); }
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;

  double at(int row, int column) const { return static_cast<double>(host_[layout_({row, column})]); }
  Element* data() const { return device_; }
  int stride() const { return static_cast<int>(layout_.stride(0)); }
  template <class Predicate>
  void zero_where(Predicate predicate) {
    for (size_t i = 0; i < host_.size(); ++i) host_[i] = predicate(i) ? Element(0) : host_[i];
    CK(cudaMemcpy(device_, host_.data(), host_.size() * sizeof(Element), cudaMemcpyHostToDevice));
  }
  void fetch() { host_ = to_host(device_, host_.size()); }

 private:
  Layout layout_;
  std::vector<Element> host_;
  Element* device_ = nullptr;
};

constexpr int kAlpha = 2, kBeta = -1;

// d = kAlpha * a * b + kBeta * c, give or take `tolerance` times the sum of the terms' magnitudes.
template <class A, class B, class C>
void expect_product(const char* name, Problem size, const A& a, const B& b, const C& c, C& d,
                    double tolerance) {
  d.fetch();
  for (int row = 0; row < size.m; ++row) {
    for (int column = 0; column < size.n; ++column) {
      double sum = kBeta * c.at(row, column);
      double magnitude = std::abs(sum);
      for (int i = 0; i < size.k; ++i) {
        sum += kAlpha * a.at(row, i) * b.at(i, column);
        magnitude += std::abs(kAlpha * a.at(row, i) * b.at(i, column));
      }
      if (std::abs(d.at(row, column) - sum) <= tolerance * magnitude) continue;
      std::printf("%s, %d x %d x %d: element (%d, %d) is %.9g, not %.9g\n", name, size.m, size.n, size.k, row,
                  column, d.at(row, column), sum);
      std::exit(1);
    }
  }
}
