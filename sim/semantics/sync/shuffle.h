// Which lane a shuffle reads: PTX ISA 9.7.9.6.
#pragma once

#include <cstdint>

namespace softwarp::semantics {

enum class ShuffleMode : uint8_t { Up, Down, Butterfly, Index };

// The lane that `lane` reads. If that is out of range, its own number plus 32.
constexpr int32_t shuffle_source(ShuffleMode mode, unsigned lane, uint32_t selector, uint32_t control) {
  const auto own = static_cast<int32_t>(lane);
  const auto b = static_cast<int32_t>(selector & 31);
  const auto segment = static_cast<int32_t>(control >> 8 & 31);
  const int32_t bound = (own & segment) | (static_cast<int32_t>(control & 31) & ~segment);
  int32_t source = (own & segment) | (b & ~segment);
  if (mode == ShuffleMode::Up) source = own - b;
  if (mode == ShuffleMode::Down) source = own + b;
  if (mode == ShuffleMode::Butterfly) source = own ^ b;
  return (mode == ShuffleMode::Up ? source >= bound : source <= bound) ? source : own + 32;
}

}  // namespace softwarp::semantics
