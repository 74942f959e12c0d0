#include "sim/ir/types.h"

#include <array>
#include <bit>

#include "support/text.h"

namespace softwarp::ir {
namespace {

struct TypeInfo {
  std::string_view name;
  unsigned size;
};

// In the order of the enum.
constexpr auto kTypes = std::to_array<TypeInfo>(
    {{"", 0},       {"pred", 0},   {"b8", 1},     {"b16", 2},     {"b32", 4},    {"b64", 8},
     {"b128", 16},  {"u8", 1},     {"u16", 2},    {"u32", 4},     {"u64", 8},    {"u16x2", 4},
     {"s8", 1},     {"s16", 2},    {"s32", 4},    {"s64", 8},     {"s16x2", 4},  {"f16", 2},
     {"f16x2", 4},  {"bf16", 2},   {"bf16x2", 4}, {"tf32", 4},    {"e4m3x2", 2}, {"e5m2x2", 2},
     {"e2m1x2", 1}, {"e2m3x2", 2}, {"e3m2x2", 2}, {"ue8m0x2", 2}, {"f32", 4},    {"f64", 8}});
static_assert(kTypes.size() == static_cast<size_t>(Type::F64) + 1);

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (size_t i = 1; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::string_view name_of(Type type) { return kTypes[static_cast<size_t>(type)].name; }
unsigned size_of(Type type) { return kTypes[static_cast<size_t>(type)].size; }

Type integer_type(unsigned bytes, bool is_signed) {
  constexpr std::array kSigned = {Type::S8, Type::S16, Type::S32, Type::S64};
  constexpr std::array kUnsigned = {Type::U8, Type::U16, Type::U32, Type::U64};
  return (is_signed ? kSigned : kUnsigned).at(std::countr_zero(bytes));
}

std::string describe(Dim3 value) { return text("({},{},{})", value.x, value.y, value.z); }

RegisterClass class_of(Type type) {
  if (type == Type::Pred) return RegisterClass::Predicate;
  return size_of(type) > 4 ? RegisterClass::Wide : RegisterClass::Narrow;
}

}  // namespace softwarp::ir
