// A flag in memory orders threads: a strong write publishes what its thread has fenced, and a strong read
// that sees it takes that over. See "Release and Acquire Patterns" in PTX ISA chapter 8.
#pragma once

#include "sim/tools/check/access.h"

namespace softwarp::check {

// For a strong access, before its races are looked for.
void use_flags(BlockState& block, const Access& access, const Runs& runs);

}  // namespace softwarp::check
