// Lets the checker see which allocation each address was meant for.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::check {

// A copy in which accesses to global memory have Modifier::Derived, and as their last source the pointer as
// it was before any arithmetic: a parameter, a variable's address, or what a load gave. That is 0 if there
// was none.
std::shared_ptr<const ir::Kernel> with_pointer_bases(const ir::Kernel& kernel);

}  // namespace softwarp::check
