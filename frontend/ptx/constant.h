// Literals and constant expressions: PTX ISA 4.5. Everything here throws InputError on what is not one.
#pragma once

#include <cstdint>
#include <string_view>

#include "frontend/ptx/syntax/syntax.h"
#include "sim/ir/types.h"

namespace softwarp::ptx {

struct Constant {
  enum class Kind : uint8_t { Signed, Unsigned, Single, Double };
  Kind kind = Kind::Signed;
  uint64_t bits = 0;

  bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  // Its bits as an operand or initializer of `type`.
  uint64_t as(ir::Type type) const;
};

Constant read_literal(std::string_view literal);
Constant evaluate(const Expression& expression);

// base + offset, where base is the one part that is not a constant, if there is one.
struct Displaced {
  const Expression* base = nullptr;
  int64_t offset = 0;
};
Displaced split_offset(const Expression& expression);
bool is_constant(const Expression& expression);

}  // namespace softwarp::ptx
