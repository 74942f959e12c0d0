#include "sim/engine/warp/local_memory.h"

#include <algorithm>
#include <cstring>

#include "sim/engine/interpreter/lanes.h"
#include "support/bits.h"

namespace softwarp::engine {
namespace {

// Calls visit(done, bytes) for each part of `size` bytes at `offset` that lies within one word.
template <class Visit>
void for_each_piece(uint64_t offset, size_t size, Visit visit) {
  constexpr size_t kWord = LocalMemory::kWord;
  for (size_t done = 0, bytes = 0; done < size; done += bytes) {
    bytes = std::min(size - done, kWord - ((offset + done) % kWord));
    bytes == kWord ? visit(done, kWord) : visit(done, bytes);  // a known size copies faster
  }
}

// Compiled code loads the row next, and would stall unless it was stored in vectors as wide as its own.
[[gnu::flatten]] void blend_portably(uint32_t* into, const uint32_t* from, LaneMask lanes) {
  blend(into, from, lanes);
}
SOFTWARP_FOR_AVX2 void blend_with_avx2(uint32_t* into, const uint32_t* from, LaneMask lanes) {
  blend(into, from, lanes);
}
SOFTWARP_FOR_AVX512 void blend_with_avx512(uint32_t* into, const uint32_t* from, LaneMask lanes) {
  blend(into, from, lanes);
}

void copy_one_lane(uint32_t* into, const uint32_t* from, LaneMask) { *into = *from; }

}  // namespace

LocalMemory::LocalMemory(ir::Dim3 block)
    : copy_word_(block.count() == 1 ? copy_one_lane
                                    : std::array{blend_portably, blend_with_avx2,
                                                 blend_with_avx512}[static_cast<size_t>(host_simd_level())]),
      row_size_(row_size_for(block)) {}

void LocalMemory::read(unsigned lane, uint64_t offset, void* to, size_t size) const {
  for_each_piece(offset, size, [&](size_t done, size_t bytes) {
    std::memcpy(static_cast<std::byte*>(to) + done, at(lane, offset + done), bytes);
  });
}

void LocalMemory::write(unsigned lane, uint64_t offset, const void* from, size_t size) const {
  for_each_piece(offset, size, [&](size_t done, size_t bytes) {
    std::memcpy(at(lane, offset + done), static_cast<const std::byte*>(from) + done, bytes);
  });
}

void LocalMemory::copy_any(LaneMask lanes, uint32_t from, uint32_t to, uint32_t size) const {
  uint32_t done = 0;
  for (; (from | to) % kWord == 0 && done + kWord <= size; done += kWord)
    copy(lanes, from + done, to + done, kWord);
  for (; done < size; ++done) {
    for (const unsigned lane : SetBits(lanes)) *at(lane, to + done) = *at(lane, from + done);
  }
}

void LocalMemory::reallocate(uint32_t size) {
  size_ = round_up(std::max(size, 2 * size_), kCacheLine);
  RowBuffer grown(size_t{size_} / kWord * row_size_);
  std::fill(std::copy_n(rows_.data(), rows_.size(), grown.data()), grown.data() + grown.size(), std::byte{});
  rows_ = std::move(grown);
}

}  // namespace softwarp::engine
