// PTX text in, linked kernels out.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/ir/kernel.h"

namespace softwarp::ptx {

// Several texts are linked like object files. This only indexes them: a kernel and what it refers to are
// parsed when it is asked for. Throws InputError.
std::unique_ptr<ir::Module> read_module(std::vector<std::string> texts);

}  // namespace softwarp::ptx
