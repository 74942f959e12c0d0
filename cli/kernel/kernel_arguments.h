// The --arg values of `softwarp kernel`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/ir/kernel.h"

namespace softwarp::cli {

// Each option is VALUE, for the next parameter, or NAME=VALUE. A pointer is the number of a word of the
// flat memory at `base`; PTX does not say which parameters are pointers, so there it is written @WORD.
// Throws InputError.
std::vector<std::byte> pack_arguments(const ir::Kernel& kernel, std::span<const std::string> options,
                                      uint64_t base);

}  // namespace softwarp::cli
