// Where ptxas's folding is no witness for what a card computes. docs/internals/testing.md lists the same
// cases.
#pragma once

#include <array>
#include <string_view>

#include "tests/sim/semantics/oracles/ptx_forms.h"

namespace softwarp::oracle {

using Operands = std::array<uint64_t, 4>;

// Why the two results may differ, or nothing if they may not.
std::string_view explain(const Form& form, const Operands& operands, uint64_t folded, uint64_t computed);

}  // namespace softwarp::oracle
