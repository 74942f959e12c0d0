// The checker's loops over words, four at a time.
#pragma once

#include <cstdint>
#include <cstring>

#include "support/host/simd.h"

namespace softwarp::check {

using Quad [[gnu::vector_size(32)]] = int64_t;
constexpr unsigned kQuad = 4;

inline Quad load_quad(const uint64_t* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}
inline void store_quad(uint64_t* to, Quad quad) { std::memcpy(to, &quad, sizeof quad); }
inline Quad quad_of(uint64_t value) { return Quad{} + static_cast<int64_t>(value); }
inline int64_t any_of(Quad quad) {
  quad |= __builtin_shufflevector(quad, quad, 2, 3, 0, 1);
  return quad[0] | quad[1];
}

// As for handlers, each vector unit gets its own copy of `body`, with everything inlined into it.
template <class Body>
SOFTWARP_FOR_AVX2 auto with_avx2(const Body& body) {
  return body();
}

template <class Body>
auto with_vectors(SimdLevel simd, const Body& body) {
  return simd == SimdLevel::Portable ? body() : with_avx2(body);
}

}  // namespace softwarp::check
