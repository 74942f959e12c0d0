// The host's atomic operation on 128 bits.
#pragma once

namespace softwarp {

// Returns the old value. std::atomic_ref would call libatomic, which a host need not have.
[[gnu::target("cx16")]] inline __uint128_t compare_and_swap(__uint128_t* cell, __uint128_t expected,
                                                            __uint128_t value) {
  return __sync_val_compare_and_swap(cell, expected, value);
}

}  // namespace softwarp
