// Which bytes of a page an access has, as masks for lines of 128 bytes.
#pragma once

#include <algorithm>
#include <array>

#include "support/bits.h"

namespace softwarp::check {

constexpr unsigned kLineBytes = 128;
using LineMask = __uint128_t;  // a bit for each byte

inline constexpr auto kBytesBelow = [] {
  std::array<LineMask, kLineBytes + 1> masks{};
  for (unsigned count = 1; count <= kLineBytes; ++count) masks[count] = masks[count - 1] << 1 | 1;
  return masks;
}();

// Calls visit(index, bytes) for each line of elements at a stride, from `offset` to `end` in a page. No
// element lies across two.
template <class Visit>
[[gnu::always_inline]] inline void for_each_line(unsigned offset, unsigned end, unsigned size,
                                                 unsigned stride, Visit visit) {
  const bool has_gaps = stride > size;
  LineMask pattern = kBytesBelow[size];
  for (unsigned period = stride; has_gaps && period < kLineBytes; period *= 2) pattern |= pattern << period;
  for (unsigned next = offset; next < end;) {
    const unsigned start = next / kLineBytes * kLineBytes;
    const LineMask below_end = kBytesBelow[std::min(end - start, kLineBytes)];
    visit(start / kLineBytes,
          below_end & (has_gaps ? pattern << (next - start) : ~kBytesBelow[next - start]));
    next = has_gaps ? next + round_up(start + kLineBytes - next, stride) : start + kLineBytes;
  }
}

}  // namespace softwarp::check
