// The host vector units that handlers are compiled for.
#pragma once

#include <cstdint>

namespace softwarp::exec {

enum class SimdLevel : uint8_t { Portable, Avx2, Avx512 };

// The best that this processor has.
SimdLevel host_simd_level();
// The same, unless SOFTWARP_SIMD asks for less. Throws InputError on a value it does not know.
SimdLevel preferred_simd_level();

}  // namespace softwarp::exec
