// The meaning of declarations: PTX ISA chapter 5. Everything here throws InputError.
#pragma once

#include <functional>

#include "frontend/ptx/syntax/syntax.h"
#include "sim/ir/kernel.h"

namespace softwarp::ptx {

struct Layout {
  std::optional<ir::Space> space;  // nothing for a register; KernelParam for any .param
  ir::Type type = ir::Type::None;
  uint32_t vector = 1;
  std::vector<uint64_t> extents;  // of an array, with the vector's length last
  uint64_t size = 0;
  uint32_t alignment = 1;
  bool is_unsized = false;  // name[] with nothing to tell its length
  bool is_managed = false;
};

Layout layout_of(const Declaration& declaration, const Declarator& declarator);

// A global or constant variable with its initial value. `resolve` gives the symbol behind a name in it.
ir::Variable define_variable(const Layout& layout, const Declarator& declarator,
                             const std::function<ir::Symbol(const std::string&)>& resolve);

}  // namespace softwarp::ptx
