#include "sim/tools/debug/expression.h"

#include <map>

#include "sim/tools/debug/names.h"
#include "support/text.h"

namespace softwarp::debug {
namespace {

struct Operator {
  std::string_view sign;
  int precedence;
};
// A sign comes before those that it begins with.
constexpr auto kOperators = std::to_array<Operator>({{"||", 1},
                                                     {"&&", 2},
                                                     {"==", 6},
                                                     {"!=", 6},
                                                     {"<<", 9},
                                                     {">>", 9},
                                                     {"<=", 7},
                                                     {">=", 7},
                                                     {"|", 3},
                                                     {"^", 4},
                                                     {"&", 5},
                                                     {"<", 7},
                                                     {">", 7},
                                                     {"@", 8},
                                                     {"+", 10},
                                                     {"-", 10},
                                                     {"*", 11},
                                                     {"/", 11},
                                                     {"%", 11}});

std::optional<ir::Type> c_type(std::string_view name) {
  using enum ir::Type;
  static const std::map<std::string_view, ir::Type> kTypes = {{"char", S8},
                                                              {"unsigned char", U8},
                                                              {"short", S16},
                                                              {"unsigned short", U16},
                                                              {"int", S32},
                                                              {"unsigned", U32},
                                                              {"unsigned int", U32},
                                                              {"long", S64},
                                                              {"long long", S64},
                                                              {"unsigned long", U64},
                                                              {"unsigned long long", U64},
                                                              {"size_t", U64},
                                                              {"half", F16},
                                                              {"__half", F16},
                                                              {"bfloat16", BF16},
                                                              {"__nv_bfloat16", BF16},
                                                              {"float", F32},
                                                              {"double", F64}};
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

template <class Number>
std::optional<bool> compare(std::string_view sign, Number a, Number b) {
  if (sign == "==" || sign == "!=") return (a == b) == (sign == "==");
  if (sign == "<" || sign == ">") return sign == "<" ? a < b : a > b;
  if (sign == "<=" || sign == ">=") return sign == "<=" ? a <= b : a >= b;
  if (sign == "&&" || sign == "||") return sign == "&&" ? a != 0 && b != 0 : a != 0 || b != 0;
  return std::nullopt;
}

std::optional<uint64_t> calculate(char sign, uint64_t a, uint64_t b) {
  const __int128_t dividend = static_cast<int64_t>(a);
  switch (sign) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return b == 0 ? std::nullopt : std::optional<uint64_t>(dividend / static_cast<int64_t>(b));
    case '%': return b == 0 ? std::nullopt : std::optional<uint64_t>(dividend % static_cast<int64_t>(b));
    case '&': return a & b;
    case '|': return a | b;
    case '^': return a ^ b;
    case '<': return a << (b & 63);
    case '>': return dividend >> (b & 63);
    default: refuse("that is not an operator");
  }
}

double calculate_real(char sign, double a, double b) {
  switch (sign) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    default: refuse("that operator needs integers");
  }
}

Value combine(std::string_view sign, const Value& a, const Value& b) {
  const bool is_real = ir::is_float(a.type) || ir::is_float(b.type);
  Value result{.valid = a.valid & b.valid};
  if (sign == "+" || sign == "-") result.pointee = b.pointee == ir::Type::None ? a.pointee : ir::Type::None;
  const int64_t scale = result.pointee == ir::Type::None ? 1 : ir::size_of(result.pointee);
  for (unsigned lane = 0; lane < engine::kLanes; ++lane) {
    if (const auto truth = is_real ? compare(sign, a.real(lane), b.real(lane))
                                   : compare(sign, a.integer(lane), b.integer(lane))) {
      result.bits[lane] = *truth ? 1 : 0;
    } else if (is_real) {
      result.type = ir::Type::F64;
      result.bits[lane] = std::bit_cast<uint64_t>(calculate_real(sign[0], a.real(lane), b.real(lane)));
    } else {
      if (a.type == ir::Type::B64) result.type = a.type;
      const std::optional<uint64_t> bits =
          calculate(sign[0], a.integer(lane), static_cast<uint64_t>(b.integer(lane)) * scale);
      result.bits[lane] = bits.value_or(0);
      if (!bits) result.valid &= ~(1U << lane);
    }
  }
  return result;
}

Value converted(const Value& value, ir::Type type) {
  if (ir::is_float(type) && ir::size_of(type) == 2)
    refuse("print/f shows the bits of a 16-bit register as a half");
  Value result{.type = type, .valid = value.valid};
  for (unsigned lane = 0; lane < engine::kLanes; ++lane) {
    result.bits[lane] = value.integer(lane);
    if (type == ir::Type::F32)
      result.bits[lane] = std::bit_cast<uint32_t>(static_cast<float>(value.real(lane)));
    if (type == ir::Type::F64) result.bits[lane] = std::bit_cast<uint64_t>(value.real(lane));
  }
  return result;
}

class Evaluator {
 public:
  Evaluator(std::string_view expression, const Viewpoint& view) : rest_(expression), view_(view) {}

  Value whole() {
    const Value value = binary(1);
    if (!trim(rest_).empty()) expected("an operator");
    return value;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    refuse(
        text("expected {} {}", what, trim(rest_).empty() ? "at the end" : text("before '{}'", trim(rest_))));
  }

  bool take(std::string_view sign) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  Value closed_by(std::string_view sign) {
    const Value value = binary(1);
    if (!take(sign)) expected(text("'{}'", sign));
    return value;
  }

  Value binary(int lowest) {
    Value left = unary();
    for (;;) {
      const auto* next = std::ranges::find_if(
          kOperators, [&](const Operator& each) { return trim(rest_).starts_with(each.sign); });
      if (next == kOperators.end() || next->precedence < lowest) return left;
      take(next->sign);
      const Value right = binary(next->precedence + 1);
      if (next->sign != "@") {
        left = combine(next->sign, left, right);
      } else if (left.addresses) {
        left.count = right.integer(view_.lane);
      } else {
        refuse("@ needs something in memory on its left, as in *(float*)arg0@8");
      }
    }
  }

  Value unary() {
    constexpr int kMostOperands = 200;  // which bounds the recursion
    if (++operands_ > kMostOperands) refuse("the expression is too long");
    if (take("-")) return combine("-", Value{}, unary());
    if (take("!")) return combine("==", Value{}, unary());
    if (take("~")) return combine("^", unary(), Value::uniform(~uint64_t{0}, ir::Type::S64));
    if (take("*")) return load(pointer(unary()));
    if (!take("(")) return indexed(word());
    const size_t end = rest_.find(')');
    const std::string_view inside = trim(rest_.substr(0, end));
    const bool is_pointer = inside.ends_with('*');
    const std::optional<ir::Type> type = c_type(trim(inside.substr(0, inside.size() - (is_pointer ? 1 : 0))));
    if (!type || end == std::string_view::npos) return indexed(closed_by(")"));
    rest_.remove_prefix(end + 1);
    return is_pointer ? as_pointer(unary(), *type, view_) : converted(unary(), *type);
  }

  Value indexed(Value value) {
    while (take("[")) value = load(combine("+", pointer(value), closed_by("]")));
    return value;
  }

  Value word() {
    const auto is_part = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '.';
    };
    const auto* end =
        std::find_if_not(rest_.begin() + (rest_.starts_with('%') ? 1 : 0), rest_.end(), is_part);
    const std::string_view name(rest_.begin(), end);
    if (name.empty()) expected("a name or a number");
    rest_.remove_prefix(name.size());
    if (const auto number = parse_integer(name)) return Value::uniform(*number, ir::Type::S64);
    if (const auto number = parse_real(name))
      return Value::uniform(std::bit_cast<uint64_t>(*number), ir::Type::F64);
    return look_up(name, view_);
  }

  Value pointer(const Value& value) const {
    return value.pointee == ir::Type::None ? as_pointer(value, ir::Type::S32, view_) : value;
  }

  Value load(const Value& from) const {
    Value value{.type = from.pointee, .valid = 0, .addresses = from.bits};
    for (const unsigned lane : SetBits(from.valid & view_.warp.present())) {
      const std::optional<uint64_t> bits = view_.read(lane, from.bits[lane], from.pointee);
      value.bits[lane] = bits.value_or(0);
      value.valid |= LaneMask{bits.has_value()} << lane;
    }
    return value;
  }

  std::string_view rest_;
  const Viewpoint& view_;
  int operands_ = 0;
};

}  // namespace

Value evaluate(std::string_view expression, const Viewpoint& view) {
  return Evaluator(expression, view).whole();
}

Value as_pointer(Value value, ir::Type pointee, const Viewpoint& view) {
  const engine::Launch& launch = view.warp.block().launch();
  for (unsigned lane = 0; lane < engine::kLanes && value.pointee == ir::Type::None; ++lane) {
    const uint64_t number = value.integer(lane);
    if (launch.kernel().word_addressed) {
      value.bits[lane] = launch.flat_memory + (4 * number);
    } else if (ir::size_of(value.type) == 4) {
      value.bits[lane] = ir::kSharedWindow + static_cast<uint32_t>(number);
    }
  }
  return {.bits = value.bits, .type = ir::Type::B64, .valid = value.valid, .pointee = pointee};
}

}  // namespace softwarp::debug
