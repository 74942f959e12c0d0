#pragma once

#include <cstdint>

namespace softwarp::jit {

// When a function's code is optimised, which takes three times as long as compiling it quickly.
enum class Optimizing : uint8_t { WhenHot, Always, Never };

}  // namespace softwarp::jit
