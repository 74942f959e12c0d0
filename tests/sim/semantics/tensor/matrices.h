// Matrices of small numbers, for which every product is exact, in the encodings of the tensor cores.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace softwarp::test {

struct Format {
  std::string name;
  unsigned bits = 0;
  int exponent_bits = 0;  // 0 for an integer

  uint64_t encode(int value) const;
};

const Format& format_named(const std::string& name);

class Matrix {
 public:
  // Random values that `format` holds, of which a few dozen products add up to a half.
  Matrix(int rows, int columns, const Format& format, unsigned seed);

  int& at(int row, int column) { return values_.at((row * columns_) + column); }
  int at(int row, int column) const { return values_.at((row * columns_) + column); }
  int rows() const { return static_cast<int>(values_.size()) / columns_; }
  int columns() const { return columns_; }

 private:
  int columns_;
  std::vector<int> values_;
};

Matrix multiply_add(const Matrix& a, const Matrix& b, Matrix c,
                    const std::function<int(int, int)>& times = std::multiplies());

// Element `index` of an array of `format`.
void put(std::span<uint8_t> memory, size_t index, const Format& format, int value);
bool holds(std::span<const uint8_t> memory, size_t index, const Format& format, int value);

struct Position {
  int row, column;
};
// Where a thread's element `i` is.
using Layout = std::function<Position(int thread, int i)>;

// Registers pass through memory: each operand has a region, in which each thread has kThreadBytes.
struct Fragment {
  static constexpr size_t kThreadBytes = 512, kRegionBytes = 128 * kThreadBytes;

  std::string name;
  int region;
  Format format;
  int elements;  // of each thread

  std::string list() const;  // "{%a0, %a1}"
  std::string declaration() const;
  std::string loads() const;
  std::string stores() const;
  void fill(std::span<uint8_t> memory, int threads, const Matrix& matrix, const Layout& layout) const;
  void expect(std::span<const uint8_t> memory, int threads, const Matrix& matrix, const Layout& layout) const;
};

}  // namespace softwarp::test
