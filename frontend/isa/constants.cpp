#include "frontend/isa/constants.h"

#include <cmath>

#include "support/text.h"

namespace softwarp::isa {

std::optional<Literal> parse_literal(std::string_view word) {
  if (const auto integer = parse_integer(word)) return *integer;
  const auto real = parse_real(word);
  if (!real || word.find_first_of(".eE") == std::string_view::npos ||
      !std::isfinite(static_cast<float>(*real)))
    return std::nullopt;
  return static_cast<float>(*real);
}

bool Constants::define(const std::string& name, Literal value) {
  return values_.emplace(upper_case(name), value).second;
}

std::optional<Literal> Constants::find(const Word& word) const {
  const auto found = values_.find(upper_case(word.text));
  if (found == values_.end()) return parse_literal(word.text);
  used_.insert(found->first);
  return found->second;
}

Literal Constants::evaluate(const OperandSyntax& operand) const {
  int64_t product = 1;
  for (const Word& factor : operand) {
    const std::optional<Literal> value = find(factor);
    if (!value)
      throw SourceError(factor, text("'{}' is not a number or a defined name{}", factor.text,
                                     suggestion(factor.text, names())));
    if (operand.size() == 1) return *value;
    const auto* integer = std::get_if<int64_t>(&*value);
    if (!integer || __builtin_mul_overflow(product, *integer, &product)) {
      throw SourceError(factor, "a product must be of integers, and fit in 64 bits");
    }
  }
  return product;
}

std::vector<std::string> Constants::names() const {
  std::vector<std::string> names;
  names.reserve(values_.size());
  for (const auto& [name, value] : values_) names.push_back(name);
  return names;
}

bool Constants::was_used(const std::string& name) const { return used_.contains(upper_case(name)); }

}  // namespace softwarp::isa
