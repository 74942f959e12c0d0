#include "tests/sim/semantics/tensor/matrices.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "support/text.h"

#include <cstring>

namespace softwarp::test {
namespace {

int registers_of(const Fragment& fragment) {
  return static_cast<int>(fragment.elements * fragment.format.bits / std::max(fragment.format.bits, 32U));
}

// `pattern` gets the registers' width, the register and its offset.
std::string for_each_register(const Fragment& fragment, std::string_view pattern) {
  const unsigned bits = std::max(fragment.format.bits, 32U);
  std::string code = text("mad.wide.u32 %d19, %r0, {}, %base;", Fragment::kThreadBytes);
  for (int i = 0; i < registers_of(fragment); ++i) {
    const std::string name = text("%{}{}", fragment.name, i);
    const size_t offset = (fragment.region * Fragment::kRegionBytes) + (i * bits / 8);
    code += std::vformat(pattern, std::make_format_args(bits, name, offset));
  }
  return code;
}

size_t index_of(const Fragment& fragment, int thread, int i) {
  return (((fragment.region * Fragment::kRegionBytes) + (thread * Fragment::kThreadBytes)) * 8 /
          fragment.format.bits) +
         i;
}

}  // namespace

uint64_t Format::encode(int value) const {
  const uint64_t all = ~uint64_t{0} >> (64 - bits);
  if (exponent_bits == 0 || value == 0) return value & all;
  const unsigned fraction_bits = bits - 1 - exponent_bits;
  const uint64_t magnitude = std::abs(value);
  const uint64_t exponent = std::bit_width(magnitude) - 1;
  const uint64_t fraction = (magnitude - (uint64_t{1} << exponent)) << fraction_bits >> exponent;
  return (uint64_t{value < 0} << (bits - 1)) |
         ((exponent + (1U << (exponent_bits - 1)) - 1) << fraction_bits) | fraction;
}

const Format& format_named(const std::string& name) {
  static const std::vector<Format> kFormats = {
      {"b1", 1},       {"u4", 4},      {"s4", 4},      {"u8", 8},      {"s8", 8},
      {"s32", 32},     {"e4m3", 8, 4}, {"e5m2", 8, 5}, {"f16", 16, 5}, {"bf16", 16, 8},
      {"tf32", 32, 8}, {"f32", 32, 8}, {"f64", 64, 11}};
  return *std::ranges::find(kFormats, name, &Format::name);
}

Matrix::Matrix(int rows, int columns, const Format& format, unsigned seed)
    : columns_(columns), values_(rows * columns) {
  std::mt19937 random(seed);
  const int count = format.exponent_bits != 0 ? 9 : 1 << std::min(format.bits, 16U);
  const int least = format.name[0] == 'u' || format.bits == 1 ? 0 : -(count / 2);
  for (int& value : values_) value = least + static_cast<int>(random() % count);
}

Matrix multiply_add(const Matrix& a, const Matrix& b, Matrix c, const std::function<int(int, int)>& times) {
  for (int row = 0; row < c.rows(); ++row) {
    for (int column = 0; column < c.columns(); ++column) {
      for (int k = 0; k < a.columns(); ++k) c.at(row, column) += times(a.at(row, k), b.at(k, column));
    }
  }
  return c;
}

void put(std::span<uint8_t> memory, size_t index, const Format& format, int value) {
  const uint64_t bits = format.encode(value);
  for (size_t i = 0, bit = index * format.bits; i < format.bits; ++i, ++bit)
    memory[bit / 8] = (memory[bit / 8] & ~(1U << (bit % 8))) | ((bits >> i & 1) << (bit % 8));
}

bool holds(std::span<const uint8_t> memory, size_t index, const Format& format, int value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &memory[index * format.bits / 8], format.bits / 8);
  const bool is_minus_zero = format.exponent_bits != 0 && bits == uint64_t{1} << (format.bits - 1);
  return (is_minus_zero ? 0 : bits) == format.encode(value);
}

std::string Fragment::list() const {
  std::vector<std::string> names(registers_of(*this));
  for (size_t i = 0; i < names.size(); ++i) names[i] = text("%{}{}", name, i);
  return "{" + join(names, ", ") + "}";
}

std::string Fragment::declaration() const {
  return text(".reg .b{} %{}<{}>;", std::max(format.bits, 32U), name, registers_of(*this));
}

std::string Fragment::loads() const {
  return declaration() + for_each_register(*this, "ld.global.b{} {}, [%d19+{}];");
}
std::string Fragment::stores() const { return for_each_register(*this, "st.global.b{0} [%d19+{2}], {1};"); }

void Fragment::fill(std::span<uint8_t> memory, int threads, const Matrix& matrix,
                    const Layout& layout) const {
  for (int n = 0; n < threads * elements; ++n) {
    const auto [row, column] = layout(n / elements, n % elements);
    put(memory, index_of(*this, n / elements, n % elements), format, matrix.at(row, column));
  }
}

void Fragment::expect(std::span<const uint8_t> memory, int threads, const Matrix& matrix,
                      const Layout& layout) const {
  for (int n = 0; n < threads * elements; ++n) {
    const auto [row, column] = layout(n / elements, n % elements);
    ASSERT_TRUE(holds(memory, index_of(*this, n / elements, n % elements), format, matrix.at(row, column)))
        << "row " << row << ", column " << column;
  }
}

}  // namespace softwarp::test
