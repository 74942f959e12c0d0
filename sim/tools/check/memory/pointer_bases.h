// Lets the checker see which allocation each address was meant for.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::check {

// A value below it is an offset or a size.
constexpr uint64_t kLowestDeviceAddress = uint64_t{1} << 40;

// The offsets of the parameters from which the addresses of all its stores and atomics in global memory are
// derived. Nothing if some may come from elsewhere.
std::optional<std::vector<uint32_t>> find_written_parameters(const ir::Kernel& kernel);

// A copy in which accesses to global memory have Modifier::Derived, and as their last source the pointer as
// it was before any arithmetic: a parameter, a variable's address, or what a load gave. That is 0 if there
// was none.
std::shared_ptr<const ir::Kernel> with_pointer_bases(const ir::Kernel& kernel);

}  // namespace softwarp::check
