// From a PTX function to IR.
#pragma once

#include "frontend/ptx/lower/scopes.h"

namespace softwarp::ptx {

// Returns a kernel that holds just this function and, for an entry, its parameters and launch bounds. Its
// Symbol operands are the module's item numbers. Throws InputError.
ir::Kernel lower_function(const FunctionSyntax& syntax, ModuleScope& module_scope);

}  // namespace softwarp::ptx
