// LLVM up to 22.1.2 gives AVX-512's vpternlog a wrong truth table when it merges both a select and a load
// into it (llvm-project's pull request 209782). This keeps selects apart from whatever may become that
// instruction.
#pragma once

#include <llvm-c/Types.h>

namespace softwarp::jit {

// For after the passes, which make selects of their own.
void fence_logic_from_selects(LLVMModuleRef module);

}  // namespace softwarp::jit
