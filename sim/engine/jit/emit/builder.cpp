#include "sim/engine/jit/emit/builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/bits.h"
#include "support/enums.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

std::string in_every_element(ValueType type, const std::string& scalar) {
  return type.count == 0 ? scalar : text("splat ({} {})", type.with_count(0).name(), scalar);
}

std::optional<uint64_t> folded(std::string_view operation, uint64_t a, uint64_t b, unsigned bits) {
  if (operation == "add") return a + b;
  if (operation == "sub") return a - b;
  if (operation == "mul") return a * b;
  if (operation == "and") return a & b;
  if (operation == "or") return a | b;
  if (operation == "xor") return a ^ b;
  if (operation == "shl" && b < bits) return a << b;
  if (operation == "lshr" && b < bits) return a >> b;
  return std::nullopt;
}

std::optional<Value> simplified(std::string_view operation, const Value& a, const Value& b) {
  if (a.known && b.known) {
    const std::optional<uint64_t> result = folded(operation, *a.known, *b.known, a.type.bits);
    return result ? std::optional(a.like(*result)) : std::nullopt;
  }
  const bool is_logic = operation == "and" || operation == "or";
  if (a.known && (is_logic || operation == "add" || operation == "xor")) return simplified(operation, b, a);
  if (is_logic && b.known == low_bits(a.type.bits)) return operation == "and" ? a : b;
  if (b.known == 0) return operation == "and" || operation == "mul" ? b : a;
  return std::nullopt;
}

// `operation` as LLVM's own instructions and intrinsics spell it. Nothing for one that does not round.
std::optional<Value> with_directed_rounding(std::string_view operation, const Values& operands) {
  Builder& builder = *operands[0].builder;
  const bool rounds = is_one_of<std::string_view>(operation, {"fadd", "fsub", "fmul", "fdiv", "fma", "sqrt"});
  if (builder.rounding == Builder::Rounding::Nearest || !rounds) return std::nullopt;
  const ValueType type = operands[0].type;
  const unsigned count = 512 / type.bits;
  const std::string_view name = operation == "fma" ? "vfmadd" : operation.substr(operation[0] == 'f' ? 1 : 0);
  Values parts;
  for (unsigned first = 0; first < std::max(type.count, 1U); first += count) {
    std::string arguments;
    for (const Value& operand : operands)
      arguments += (type.count == 0 ? operand.splat(count)
                                    : operand.shuffle(count, [&](unsigned i) { return first + i; }))
                       .typed() +
                   ", ";
    parts.push_back(builder.emit(
        type.with_count(count),
        text("call {} @llvm.x86.avx512.{}.p{}.512({}i32 {})", type.with_count(count).name(), name,
             type.bits == 32 ? 's' : 'd', arguments, 8 + static_cast<int>(builder.rounding))));
  }
  return type.count == 0 ? parts[0].element(builder.constant(kWord, 0)) : concatenate(parts);
}

}  // namespace

std::string ValueType::name() const {
  if (count != 0) return text("<{} x {}>", count, with_count(0).name());
  if (kind == Kind::Pointer) return "ptr";
  if (kind == Kind::Real) return std::array{"half", "float", "double"}[bits / 32];
  return 'i' + std::to_string(bits);
}

Value Value::like(uint64_t bits) const { return builder->constant(type, bits); }

// LLVM spells a float with the bits of the equal double.
Value Value::like_real(double number) const {
  return {builder, type, in_every_element(type, text("0x{:016X}", std::bit_cast<uint64_t>(number)))};
}

Value Value::apply(std::string_view operation, const Value& other) const {
  if (auto result = type.kind == ValueType::Kind::Real ? with_directed_rounding(operation, {*this, other})
                                                       : simplified(operation, *this, other))
    return *std::move(result);
  return builder->compute(type, text("{} {}, {}", operation, typed(), other.name));
}

Value Value::compare(std::string_view relation, const Value& other) const {
  if (known && other.known) {
    const uint64_t bias = relation[0] == 's' ? uint64_t{1} << (type.bits - 1) : 0;
    const auto order = (*known ^ bias) <=> (*other.known ^ bias);
    const bool holds = order == 0 ? relation != "ne" && relation.back() != 't'
                                  : relation == "ne" || relation[1] == (order < 0 ? 'l' : 'g');
    return builder->constant({1, type.count}, holds);
  }
  return builder->compute({1, type.count},
                          text("{} {} {}, {}", type.kind == ValueType::Kind::Real ? "fcmp" : "icmp", relation,
                               typed(), other.name));
}

Value Value::intrinsic(std::string_view function, std::initializer_list<Value> more) const {
  Values operands = {*this};
  operands.insert(operands.end(), more);
  if (auto result = with_directed_rounding(function, operands)) return *std::move(result);
  std::string arguments = typed();
  for (const Value& argument : more) arguments += ", " + argument.typed();
  return builder->compute(type, text("call {} @llvm.{}({})", type.name(), function, arguments));
}

Value Value::choose(const Value& if_true, const Value& if_false) const {
  if (known) return *known != 0 ? if_true : if_false;
  return builder->compute(if_true.type,
                          text("select {}, {}, {}", typed(), if_true.typed(), if_false.typed()));
}

Value Value::convert(std::string_view operation, ValueType to) const {
  return to == type ? *this : builder->compute(to, text("{} {} to {}", operation, typed(), to.name()));
}

Value Value::resized(unsigned bits, bool is_signed) const {
  if (known) {
    const uint64_t sign = is_signed ? uint64_t{1} << (type.bits - 1) : 0;
    return builder->constant(type.with_bits(bits), (*known ^ sign) - sign);
  }
  if (bits < type.bits) return convert("trunc", type.with_bits(bits));
  return convert(is_signed ? "sext" : "zext", type.with_bits(bits));
}

Value Value::splat(unsigned count) const {
  if (known) return builder->constant(type.with_count(count), *known);
  return concatenate({this, 1}).shuffle(count, [](unsigned) { return 0; });
}

Value Value::element(const Value& index) const {
  return builder->compute(type.with_count(0), text("extractelement {}, {}", typed(), index.typed()));
}

Value Value::shuffle(unsigned count, const std::function<unsigned(unsigned)>& source) const {
  bool is_identity = count == type.count;
  for (unsigned i = 0; is_identity && i < count; ++i) is_identity = source(i) == i;
  if (is_identity) return *this;
  return builder->compute(type.with_count(count),
                          text("shufflevector {}, {} poison, {}", typed(), type.name(),
                               builder->constants({32, count}, source).typed()));
}

Value Value::at(const Value& bytes) const {
  if (bytes.known == 0 && bytes.type.count == 0) return *this;
  return builder->emit(kPointer.with_count(bytes.type.count),
                       text("getelementptr i8, {}, {}", typed(), bytes.typed()));
}

Value Value::at(int64_t bytes) const { return bytes == 0 ? *this : at(builder->constant(kLong, bytes)); }

Value Value::load(ValueType what) const {
  return builder->emit(what, text("load {}, {}, align 1", what.name(), typed()));
}

Value Value::load_fixed(int64_t offset, ValueType what) const {
  return builder->compute_once(what, text("{} at {}+{}", what.name(), name, offset),
                               [&] { return at(offset).load(what); });
}

void Value::store(const Value& value) const {
  builder->emit(text("store {}, {}, align 1", value.typed(), typed()));
}

// Volatile keeps LLVM from making it a masked store, which the next load would have to wait for.
void Value::blend(const Value& value, const Value& flags) const {
  const Value old =
      builder->emit(value.type, text("load volatile {}, {}, align 1", value.type.name(), typed()));
  store(flags.choose(value, old));
}

Value lowest_bit(const Value& mask) {
  if (mask.known) return mask.builder->constant(kLong, std::countr_zero(*mask.known) % 32);
  return (mask | mask.like(1U << 31)).intrinsic("cttz", {mask.builder->constant({1}, 1)}).resized(64);
}

Value concatenate(std::span<const Value> parts) {
  Builder& builder = *parts[0].builder;
  if (parts[0].type.count == 0) {
    Value whole = builder.named(parts[0].type.with_count(parts.size()), "poison");
    for (size_t i = 0; i < parts.size(); ++i)
      whole = builder.compute(whole.type,
                              text("insertelement {}, {}, i32 {}", whole.typed(), parts[i].typed(), i));
    return whole;
  }
  if (parts.size() == 1) return parts[0];
  const Value lower = concatenate(parts.first(parts.size() / 2));
  const Value upper = concatenate(parts.last(parts.size() / 2));
  const Value order = builder.constants({32, 2 * lower.type.count}, std::identity{});
  return builder.compute(lower.type.with_count(order.type.count),
                         text("shufflevector {}, {}, {}", lower.typed(), upper.typed(), order.typed()));
}

Value Builder::constant(ValueType type, uint64_t bits) {
  bits &= low_bits(type.bits);
  return {this, type, in_every_element(type, std::to_string(bits)), bits};
}

Value Builder::constants(ValueType type, const std::function<uint64_t(unsigned)>& element) {
  const std::string prefix = type.with_count(0).name() + ' ';
  std::string list;
  bool are_equal = true;
  for (unsigned i = 0; i < type.count; ++i) {
    list += (i == 0 ? '<' : ',') + prefix + std::to_string(element(i) & low_bits(type.bits));
    are_equal &= element(i) == element(0);
  }
  return are_equal ? constant(type, element(0)) : named(type, list + '>');
}

Value Builder::emit(ValueType type, std::string_view instruction) {
  Value result = named(type, "%v" + std::to_string(++names_));
  code_.append(result.name).append(" = ");
  emit(instruction);
  return result;
}

Value Builder::compute(ValueType type, const std::string& instruction) {
  return compute_once(type, instruction, [&] { return emit(type, instruction); });
}

Value Builder::compute_once(ValueType type, const std::string& key, const std::function<Value()>& make) {
  Computed& known = computed_[key];
  if (std::ranges::count(scopes_, known.scope) == 0) known = {make().name, scopes_.back()};
  return named(type, known.name);
}

void Builder::emit(std::string_view statement) { code_.append(statement).push_back('\n'); }

Builder::Label Builder::new_label() { return 'b' + std::to_string(++names_); }

void Builder::place(const Label& label) {
  computed_.clear();
  place_within(label, {});
}

void Builder::place_within(const Label& label, std::vector<Scope> outer) {
  outer.push_back(++last_scope_);
  go_on_at(label, std::move(outer));
}

void Builder::go_on_at(const Label& label, std::vector<Scope> scopes) {
  scopes_ = std::move(scopes);
  current_ = label;
  emit(label + ':');
}

void Builder::jump(const Label& target) { emit("br label %" + target); }

void Builder::branch(const Value& condition, const Label& if_true, const Label& if_false) {
  emit(text("br {}, label %{}, label %{}", condition.typed(), if_true, if_false));
}

void Builder::expect(const Value& condition, const Label& otherwise, Odds odds) {
  const Label next = new_label();
  emit(text(R"(br {}, label %{}, label %{}, !prof !{{!"branch_weights", i32 {}, i32 1}})", condition.typed(),
            next, otherwise, odds == Odds::High ? 1000 : 1));
  go_on_at(next, scopes_);
}

Values Builder::either(const Value& condition, const std::function<Values()>& usually,
                       const std::function<Values()>& otherwise, Odds odds) {
  if (condition.known) return *condition.known != 0 ? usually() : otherwise();
  const Label rarely = new_label();
  const Label after = new_label();
  const std::vector<Scope> outer = scopes_;
  expect(condition, rarely, odds);
  scopes_.push_back(++last_scope_);
  const Values first = usually();
  const Label first_end = current_;
  jump(after);
  place_within(rarely, outer);
  const Values second = otherwise();
  const Label second_end = current_;
  jump(after);
  go_on_at(after, outer);
  return merge(first, first_end, second, second_end);
}

Values Builder::unless_mended(const Value& condition, const Values& usual,
                              const std::function<Values()>& mend, const Label& failed) {
  const Label before = current_;
  const Label rarely = new_label();
  const Label after = new_label();
  emit(text(R"(br {}, label %{}, label %{}, !prof !{{!"branch_weights", i32 1000, i32 1}})",
            condition.typed(), after, rarely));
  const std::vector<Scope> outer = scopes_;
  place_within(rarely, outer);
  const Values mended = mend();
  const Label mended_end = current_;
  branch(mended.back(), after, failed);
  go_on_at(after, outer);
  return merge(usual, before, mended, mended_end);
}

Values Builder::merge(const Values& first, const Label& first_end, const Values& second,
                      const Label& second_end) {
  Values merged;
  for (size_t i = 0; i < first.size(); ++i) {
    merged.push_back(emit(first[i].type, text("phi {} [{}, %{}], [{}, %{}]", first[i].type.name(),
                                              first[i].name, first_end, second[i].name, second_end)));
  }
  return merged;
}

void Builder::only_if(const Value& condition, const std::function<void()>& body) {
  if (condition.known == 1) return body();
  const Label then = new_label();
  const Label after = new_label();
  branch(condition, then, after);
  const std::vector<Scope> outer = scopes_;
  place_within(then, outer);
  body();
  jump(after);
  go_on_at(after, outer);
}

Values Builder::outline(const Values& arguments, const std::function<Values(const Values&)>& body) {
  std::string outer_code = std::exchange(code_, {});
  const Label outer_label = current_;
  const std::vector<Scope> outer_scopes = scopes_;
  auto outer_computed = std::exchange(computed_, {});
  const uint32_t outer_names = std::exchange(names_, 0);
  Values parameters;
  std::string declared = "ptr %block, ptr %warp";
  std::string passed = declared;
  for (const Value& argument : arguments) {
    declared += ", " + parameters.emplace_back(named(argument.type, text("%a{}", parameters.size()))).typed();
    passed += ", " + argument.typed();
  }
  place("entry");
  const Values results = body(parameters);
  std::string type = "{i1";
  for (const Value& result : results) type += ", " + result.type.name();
  type += '}';
  emit(text("%r0 = insertvalue {} poison, i1 1, 0", type));
  for (size_t i = 0; i < results.size(); ++i)
    emit(text("%r{0} = insertvalue {1} %r{2}, {3}, {0}", i + 1, type, i, results[i].typed()));
  emit(text("ret {0} %r{1}\nfault:\nret {0} zeroinitializer", type, results.size()));

  const std::string function =
      text("({}) noinline #0 {{\n{}}}\n", declared, std::exchange(code_, std::move(outer_code)));
  current_ = outer_label;
  names_ = outer_names;
  scopes_ = outer_scopes;
  computed_ = std::move(outer_computed);
  const auto [known, is_new] = outlined_numbers_.try_emplace(function, outlined_numbers_.size());
  if (is_new) outlined_ += text("define internal fastcc {} @part{}{}", type, known->second, function);
  const Value all = emit({}, text("call fastcc {} @part{}({})", type, known->second, passed));
  const auto part = [&](ValueType of, size_t i) {
    return emit(of, text("extractvalue {} {}, {}", type, all.name, i));
  };
  expect(part({1}, 0), "fault");
  Values given;
  for (const Value& result : results) given.push_back(part(result.type, given.size() + 1));
  return given;
}

void Builder::for_each_lane(const Value& mask, const std::function<void(const Value&)>& body) {
  constexpr unsigned kUnrolled = 4;
  const auto all = [&] {
    for_each_bit(mask.like(low_bits(mask.type.bits / kUnrolled)), [&](const Value& round) {
      for (unsigned i = 0; i < kUnrolled; ++i) body((round * round.like(kUnrolled)) + i);
    });
    return Values{};
  };
  const auto some = [&] {
    for_each_bit(mask, body);
    return Values{};
  };
  either(mask.compare("eq", low_bits(mask.type.bits)), all, some, Odds::Even);
}

void Builder::for_each_bit(const Value& mask, const std::function<void(const Value&)>& body) {
  const Label before = current_;
  const Label round = new_label();
  const Label after = new_label();
  branch(mask.compare("ne", 0), round, after);
  const std::vector<Scope> outer = scopes_;
  place_within(round, outer);
  const Value left =
      emit(mask.type, text("phi i32 [{0}, %{1}], [%{2}.rest, %{2}]", mask.name, before, round));
  body(left.intrinsic("cttz", {constant({1}, 1)}).resized(64));
  emit(text("%{}.rest = and {}, {}", round, left.typed(), (left - left.like(1)).name));
  branch(named(mask.type, text("%{}.rest", round)).compare("ne", 0), round, after);
  go_on_at(after, outer);
}

}  // namespace softwarp::jit
