// Which bytes of a stretch of memory hold a defined value.
#pragma once

#include <atomic>
#include <cstdint>

#include "support/bits.h"

namespace softwarp::check {

// A bit for each byte, in memory that is committed only where it is touched.
class WrittenBytes {
 public:
  static constexpr unsigned kWordBits = 64;

  // With `is_public`, several host threads may change different bytes at once.
  WrittenBytes(uint64_t size, bool is_public) : size_(size), is_public_(is_public) {}
  ~WrittenBytes();
  WrittenBytes(const WrittenBytes&) = delete;
  WrittenBytes& operator=(const WrittenBytes&) = delete;

  void reset(bool is_written);
  bool is_complete() const { return !has_changes_.load(kRelaxed) && is_inverted_.load(kRelaxed); }

  bool has_all(uint64_t offset, uint64_t end) const {
    if (!has_changes_.load(std::memory_order_acquire)) return is_inverted_.load(kRelaxed);
    const uint64_t flip = is_inverted_.load(kRelaxed) ? 0 : ~uint64_t{0};
    const Word* word = bits_.load(kRelaxed) + (offset / kWordBits);
    const Word* last = bits_.load(kRelaxed) + ((end - 1) / kWordBits);
    uint64_t wanted = ~uint64_t{0} << offset % kWordBits;
    for (; word != last; ++word, wanted = ~uint64_t{0}) {
      if (((word->load(kRelaxed) ^ flip) & wanted) != 0) return false;
    }
    return ((word->load(kRelaxed) ^ flip) & wanted & ~uint64_t{0} >> (-end % kWordBits)) == 0;
  }

  // These two take up to 64 bytes that do not cross a multiple of 64, and a mask of the undefined ones.
  uint64_t missing_in(uint64_t offset, unsigned bytes) const {
    const uint64_t word = has_changes_.load(std::memory_order_acquire)
                              ? bits_.load(kRelaxed)[offset / kWordBits].load(kRelaxed)
                              : 0;
    return (is_inverted_.load(kRelaxed) ? word : ~word) >> offset % kWordBits & low_bits(bytes);
  }
  void write(uint64_t offset, unsigned bytes, uint64_t undefined) {
    const uint64_t changes = (missing_in(offset, bytes) ^ undefined) << offset % kWordBits;
    if (changes == 0) return;
    if (!has_changes_.load(std::memory_order_acquire)) make_bits();
    Word& word = bits_.load(kRelaxed)[offset / kWordBits];
    is_public_&& bytes != kWordBits ? void(word.fetch_xor(changes, kRelaxed))
                                    : word.store(word.load(kRelaxed) ^ changes, kRelaxed);
  }

  void define(uint64_t offset, uint64_t bytes) {
    for (unsigned step = 0; bytes != 0; offset += step, bytes -= step) {
      step = std::min(bytes, kWordBits - (offset % kWordBits));
      write(offset, step, 0);
    }
  }
  // Without an origin, all become defined.
  void copy(uint64_t offset, uint64_t bytes, const WrittenBytes* origin, uint64_t from);

 private:
  using Word = std::atomic<uint64_t>;
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  void make_bits();

  // Set for the bytes that differ from how they began. They stay until the end, for a launch that races with
  // a reset.
  std::atomic<Word*> bits_ = nullptr;
  uint64_t size_;
  bool is_public_;
  std::atomic<bool> has_changes_ = false;
  std::atomic<bool> is_inverted_ = false;  // they began as written
};

}  // namespace softwarp::check
