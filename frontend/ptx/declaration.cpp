#include "frontend/ptx/declaration.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "frontend/ptx/constant.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::ptx {
namespace {

constexpr uint64_t kLargestVariable = uint64_t{1} << 40;

void apply_qualifier(const std::string& word, Layout& layout) {
  if (const auto type = ir::type_named(word)) layout.type = *type;
  if (word == "v2" || word == "v4") layout.vector = word[1] - '0';
  if (word == "global") layout.space = ir::Space::Global;
  if (word == "const") layout.space = ir::Space::Const;
  if (word == "shared") layout.space = ir::Space::Shared;
  if (word == "local") layout.space = ir::Space::Local;
  if (word == "param") layout.space = ir::Space::KernelParam;
  if (word == "managed") layout.is_managed = true;
}

uint64_t initializer_length(const Declarator& declarator) {
  if (declarator.number_list) return std::ranges::count(*declarator.number_list, ',') + 1;
  return declarator.initializer ? declarator.initializer->items.size() : 0;
}

class Initializer {
 public:
  Initializer(const Layout& layout, ir::Variable& variable,
              const std::function<ir::Symbol(const std::string&)>& resolve)
      : type_(layout.type),
        element_size_(std::min(ir::size_of(layout.type), 8U)),
        variable_(variable),
        resolve_(resolve) {}

  void fill_numbers(std::string_view list) {
    if (trim(list).empty()) return;
    uint64_t offset = 0;
    for (const std::string_view number : split(list, ',')) {
      store(offset, read_literal(trim(number)).as(type_));
      offset += ir::size_of(type_);
    }
  }

  void fill(const Expression& value, uint64_t offset, std::span<const uint64_t> extents) {
    if (value.kind != Expression::Kind::Braces) {
      fill_element(value, offset);
      return;
    }
    if (extents.empty()) throw InputError(text("the initializer of {} has too many braces", variable_.name));
    uint64_t row_size = ir::size_of(type_);
    for (const uint64_t extent : extents.subspan(1)) row_size *= extent;
    for (const Expression& item : value.items) {
      fill(item, offset, extents.subspan(1));
      offset += item.kind == Expression::Kind::Braces ? row_size : ir::size_of(type_);
    }
  }

 private:
  void fill_element(const Expression& element, uint64_t offset) {
    // 0xFF00(x) is one byte of x.
    const bool masked = element.kind == Expression::Kind::Apply && element.text != "generic";
    const unsigned first_byte = masked ? std::countr_zero(read_literal(element.text).bits) / 8 % 8 : 0;
    const Expression& value = masked ? element.items.at(0) : element;
    if (is_constant(value)) {
      store(offset, masked ? evaluate(value).bits >> (8 * first_byte) & 0xff : evaluate(value).as(type_));
      return;
    }
    // Global and constant addresses are generic already.
    const auto [base, addend] = split_offset(value);
    const Expression& name = base->kind == Expression::Kind::Apply ? base->items.at(0) : *base;
    store(offset, 0);
    variable_.relocations.push_back({offset, static_cast<uint8_t>(masked ? 1 : element_size_),
                                     static_cast<uint8_t>(first_byte), resolve_(name.text),
                                     static_cast<uint64_t>(addend)});
  }

  void store(uint64_t offset, uint64_t bits) {
    if (offset + element_size_ > variable_.size)
      throw InputError(text("the initializer of {} is too long", variable_.name));
    std::vector<std::byte>& bytes = variable_.initial_bytes;
    bytes.resize(std::max(bytes.size(), offset + element_size_));
    std::memcpy(&bytes[offset], &bits, element_size_);
  }

  ir::Type type_;
  unsigned element_size_;
  ir::Variable& variable_;
  const std::function<ir::Symbol(const std::string&)>& resolve_;
};

}  // namespace

Layout layout_of(const Declaration& declaration, const Declarator& declarator) {
  Layout layout;
  for (const std::string& word : declaration.qualifiers) apply_qualifier(word, layout);
  const bool is_register = std::ranges::count(declaration.qualifiers, "reg") > 0;
  if (layout.type == ir::Type::None || is_register == layout.space.has_value() ||
      (!is_register && layout.type == ir::Type::Pred)) {
    throw InputError(
        text("the declaration .{} {} is not supported", join(declaration.qualifiers, " ."), declarator.name));
  }

  for (const auto& dimension : declarator.dimensions) {
    layout.extents.push_back(dimension ? evaluate(*dimension).bits : initializer_length(declarator));
    layout.is_unsized |= !dimension && layout.extents.back() == 0;
  }
  if (layout.vector > 1) layout.extents.push_back(layout.vector);
  layout.size = ir::size_of(layout.type);
  for (const uint64_t extent : layout.extents) {
    if (__builtin_mul_overflow(layout.size, extent, &layout.size) || layout.size > kLargestVariable) {
      throw InputError(text("{} is too large", declarator.name));
    }
  }
  layout.alignment = std::max({declaration.alignment, ir::size_of(layout.type) * layout.vector, 1U});
  if (!std::has_single_bit(layout.alignment) || layout.alignment > 1U << 20) {
    throw InputError(text("{} cannot be aligned to {} bytes", declarator.name, layout.alignment));
  }
  return layout;
}

ir::Variable define_variable(const Layout& layout, const Declarator& declarator,
                             const std::function<ir::Symbol(const std::string&)>& resolve) {
  ir::Variable variable;
  variable.name = declarator.name;
  variable.size = layout.size;
  variable.alignment = layout.alignment;
  variable.is_constant = layout.space == ir::Space::Const;
  variable.is_managed = layout.is_managed;
  Initializer initializer(layout, variable, resolve);
  if (declarator.number_list) initializer.fill_numbers(*declarator.number_list);
  if (declarator.initializer) initializer.fill(*declarator.initializer, 0, layout.extents);
  return variable;
}

}  // namespace softwarp::ptx
