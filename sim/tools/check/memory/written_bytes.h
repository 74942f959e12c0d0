// Which bytes of a stretch of memory hold a defined value.
#pragma once

#include <cstdlib>
#include <memory>

#include "support/bits.h"

namespace softwarp::check {

// A bit for each byte, in memory that is committed only where it is touched.
class WrittenBytes {
 public:
  static constexpr unsigned kWordBits = 64;

  void reset(uint64_t size, bool is_written) {
    size_ = size;
    missing_ = is_written ? 0 : size;
    is_inverted_ = is_written;
    bits_.reset();
  }
  bool is_complete() const { return missing_ == 0; }

  bool has_all(uint64_t offset, uint64_t end) const {
    for (unsigned step = 0; offset < end; offset += step) {
      step = std::min(end - offset, kWordBits - (offset % kWordBits));
      if (missing_in(offset, step) != 0) return false;
    }
    return true;
  }

  // These two take up to 64 bytes that do not cross a multiple of 64, and a mask of the undefined ones.
  uint64_t missing_in(uint64_t offset, unsigned bytes) const {
    const uint64_t word = bits_ ? bits_.get()[offset / kWordBits] : 0;
    return (is_inverted_ ? word : ~word) >> offset % kWordBits & low_bits(bytes);
  }
  void write(uint64_t offset, unsigned bytes, uint64_t undefined) {
    const uint64_t before = missing_in(offset, bytes);
    if (before == undefined) return;
    if (!bits_)
      bits_.reset(static_cast<uint64_t*>(std::calloc(divide_up(size_, kWordBits), sizeof(uint64_t))));
    if (!bits_) throw std::bad_alloc();
    bits_.get()[offset / kWordBits] ^= (before ^ undefined) << offset % kWordBits;
    missing_ += undefined == 0 && before == low_bits(bytes)
                    ? -int64_t{bytes}
                    : std::popcount(undefined) - std::popcount(before);
  }

  void define(uint64_t offset, uint64_t bytes) {
    for (unsigned step = 0; bytes != 0; offset += step, bytes -= step) {
      step = std::min(bytes, kWordBits - (offset % kWordBits));
      write(offset, step, 0);
    }
  }

  // Without an origin, all become defined.
  void copy(uint64_t offset, uint64_t bytes, const WrittenBytes* origin, uint64_t from) {
    if (origin && origin->is_complete()) origin = nullptr;
    if (!origin && bytes == size_) return reset(size_, true);
    for (uint64_t done = 0; done < bytes && (origin || !is_complete());) {
      const unsigned step =
          std::min(bytes - done,
                   kWordBits - std::max((offset + done) % kWordBits, origin ? (from + done) % kWordBits : 0));
      write(offset + done, step, origin ? origin->missing_in(from + done, step) : 0);
      done += step;
    }
  }

 private:
  struct Free {
    void operator()(uint64_t* bits) const { std::free(bits); }
  };

  std::unique_ptr<uint64_t, Free> bits_;  // set for the bytes that differ from how they began
  uint64_t size_ = 0, missing_ = 0;
  bool is_inverted_ = false;  // they began as written
};

}  // namespace softwarp::check
