// Writes LLVM's intermediate language as text, so that only the back end has to link LLVM.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace softwarp::jit {

struct ValueType {
  enum class Kind : uint8_t { Integer, Real, Pointer };

  unsigned bits = 0;
  unsigned count = 0;  // 0 for a scalar
  Kind kind = Kind::Integer;

  ValueType with_bits(unsigned other) const { return {other, count, kind}; }
  ValueType with_count(unsigned other) const { return {bits, other, kind}; }
  ValueType with_kind(Kind other) const { return {bits, count, other}; }
  std::string name() const;
  bool operator==(const ValueType&) const = default;
};

constexpr ValueType kWord{32}, kLong{64}, kPointer{64, 0, ValueType::Kind::Pointer};

class Builder;

// Each operation appends an instruction, unless constants make that needless. It works on scalars and vectors
// alike.
struct Value {
  Builder* builder = nullptr;
  ValueType type;
  std::string name;
  std::optional<uint64_t> known = {};  // an integer constant that is the same in every element

  std::string typed() const { return type.name() + ' ' + name; }
  // Constants of the same type.
  Value like(uint64_t bits) const;
  Value like_real(double number) const;

  Value apply(std::string_view operation, const Value& other) const;
  Value compare(std::string_view relation, const Value& other) const;
  Value compare(std::string_view relation, uint64_t other) const { return compare(relation, like(other)); }
  // This is the first argument, and has the type of the result.
  Value intrinsic(std::string_view function, std::initializer_list<Value> more = {}) const;
  // This is the condition.
  Value choose(const Value& if_true, const Value& if_false) const;

  Value convert(std::string_view operation, ValueType to) const;
  Value resized(unsigned bits, bool is_signed = false) const;
  Value as_real() const { return convert("bitcast", type.with_kind(ValueType::Kind::Real)); }
  Value as_integer() const { return convert("bitcast", type.with_kind(ValueType::Kind::Integer)); }
  // Between a vector of truth values and an integer with a bit for each.
  Value as_mask() const { return convert("bitcast", {type.count}); }
  Value as_flags() const { return convert("bitcast", {1, type.bits}); }

  Value splat(unsigned count) const;
  Value element(const Value& index) const;
  // Element n of the result is element source(n) of this one.
  Value shuffle(unsigned count, const std::function<unsigned(unsigned)>& source) const;

  // This is a pointer.
  Value at(const Value& bytes) const;
  Value at(int64_t bytes) const;
  Value load(ValueType what) const;
  // Of memory that does not change while the code runs.
  Value load_fixed(int64_t offset, ValueType what) const;
  void store(const Value& value) const;
  // Stores the flagged elements by rewriting all. For memory that no other host thread sees.
  void blend(const Value& value, const Value& flags) const;

  Value operator+(const Value& other) const { return apply("add", other); }
  Value operator-(const Value& other) const { return apply("sub", other); }
  Value operator*(const Value& other) const { return apply("mul", other); }
  Value operator&(const Value& other) const { return apply("and", other); }
  Value operator|(const Value& other) const { return apply("or", other); }
  Value operator^(const Value& other) const { return apply("xor", other); }
  Value operator<<(const Value& other) const { return apply("shl", other); }
  Value operator>>(const Value& other) const { return apply("lshr", other); }
  Value operator+(uint64_t other) const { return other == 0 ? *this : *this + like(other); }
  Value operator&(uint64_t other) const { return *this & like(other); }
  Value operator<<(uint64_t other) const { return *this << like(other); }
  Value operator>>(uint64_t other) const { return *this >> like(other); }
  Value operator~() const { return *this ^ like(~uint64_t{0}); }
};

using Values = std::vector<Value>;

// The position of a mask's lowest set bit, in 64 bits. Any position, if it has none.
Value lowest_bit(const Value& mask);
// One vector from equal parts, scalars or vectors, whose number is a power of two.
Value concatenate(std::span<const Value> parts);

class Builder {
 public:
  using Label = std::string;
  enum class Odds : uint8_t { High, Even };  // that a condition holds

  Value constant(ValueType type, uint64_t bits);
  Value constants(ValueType type, const std::function<uint64_t(unsigned)>& element);
  Value named(ValueType type, std::string name) { return {this, type, std::move(name)}; }
  Value emit(ValueType type, std::string_view instruction);
  // For an instruction that depends on its operands alone: an equal one serves, if it is sure to have run.
  Value compute(ValueType type, const std::string& instruction);
  Value compute_once(ValueType type, const std::string& key, const std::function<Value()>& make);
  void emit(std::string_view statement);

  Label new_label();
  void place(const Label& label);
  void jump(const Label& target);
  void branch(const Value& condition, const Label& if_true, const Label& if_false);
  // Goes on if `condition` holds, as it nearly always does.
  void expect(const Value& condition, const Label& otherwise, Odds odds = Odds::High);
  // What one of the two gives. Neither may leave values behind in any other way.
  Values either(const Value& condition, const std::function<Values()>& usually,
                const std::function<Values()>& otherwise, Odds odds = Odds::High);
  // The same for values that are at hand, in fewer blocks. `mend` gives others, and last whether it could.
  Values unless_mended(const Value& condition, const Values& usual, const std::function<Values()>& mend,
                       const Label& failed);
  void only_if(const Value& condition, const std::function<void()>& body);
  // The body gets the position of each set bit, lowest first, in 64 bits.
  void for_each_bit(const Value& mask, const std::function<void(const Value&)>& body);

  // The same, but faster if all bits are set.
  void for_each_lane(const Value& mask, const std::function<void(const Value&)>& body);
  // Puts the body in a function, one for all bodies that come out alike, and calls that. It may use %block
  // and %warp, and jump to "fault".
  Values outline(const Values& arguments, const std::function<Values(const Values&)>& body);

  // How floating-point arithmetic rounds. Only AVX-512 has the others.
  enum class Rounding : uint8_t { Nearest, Down, Up, TowardZero };
  Rounding rounding = Rounding::Nearest;

  const std::string& code() const { return code_; }
  // They have the attributes #0.
  const std::string& outlined() const { return outlined_; }

 private:
  // A stretch of code that is entered at its start only.
  using Scope = uint32_t;
  struct Computed {
    std::string name;
    Scope scope = 0;
  };

  // Like `place`, for a label that is reached only through those scopes.
  void place_within(const Label& label, std::vector<Scope> outer);
  void go_on_at(const Label& label, std::vector<Scope> scopes);
  Values merge(const Values& first, const Label& first_end, const Values& second, const Label& second_end);

  std::string code_, outlined_;
  std::unordered_map<std::string, size_t> outlined_numbers_;
  std::unordered_map<std::string, Computed> computed_;
  std::vector<Scope> scopes_;  // around the current place
  Scope last_scope_ = 0;
  Label current_;
  uint32_t names_ = 0;
};

}  // namespace softwarp::jit
