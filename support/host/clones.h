#pragma once

// Compiles a function for AVX2 as well, and lets the dynamic linker pick. That happens too early for
// ThreadSanitizer, whose calls GCC puts into the code that picks.
#ifdef __SANITIZE_THREAD__
#define SOFTWARP_ALSO_FOR_AVX2
#else
#define SOFTWARP_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#endif
