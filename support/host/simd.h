// The host vector units that handlers are compiled for.
#pragma once

#include <cstdint>

// Attributes that compile one function for a vector unit, with everything inlined into it. Nothing else is
// compiled for that unit, so no shared inline function can bring its instructions to an older host.
#define SOFTWARP_FOR_AVX2 [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt")]]
#define SOFTWARP_FOR_AVX512 \
  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx512cd,fma,bmi,bmi2,lzcnt,popcnt")]]

// Compiles a function for AVX2 as well, and lets the dynamic linker pick. That happens too early for
// ThreadSanitizer, whose calls GCC puts into the code that picks.
#ifdef __SANITIZE_THREAD__
#define SOFTWARP_ALSO_FOR_AVX2
#else
#define SOFTWARP_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#endif

namespace softwarp {

enum class SimdLevel : uint8_t { Portable, Avx2, Avx512 };

// The best that this processor has.
SimdLevel host_simd_level();
// The same, unless SOFTWARP_SIMD asks for less. Throws InputError on a value it does not know.
SimdLevel preferred_simd_level();

}  // namespace softwarp
