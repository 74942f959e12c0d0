#include "sim/tools/check/memory/written_bytes.h"

#include <cstdlib>
#include <new>

namespace softwarp::check {

WrittenBytes::~WrittenBytes() { std::free(bits_); }

void WrittenBytes::reset(bool is_written) {
  is_inverted_.store(is_written, kRelaxed);
  if (!has_changes_.load(kRelaxed)) return;
  has_changes_.store(false, kRelaxed);
  for (Word& word : std::span(bits_.load(kRelaxed), divide_up(size_, kWordBits))) {
    if (word.load(kRelaxed) != 0) word.store(0, kRelaxed);
  }
}

void WrittenBytes::make_bits() {
  if (!bits_) {
    auto* made = static_cast<Word*>(std::calloc(divide_up(size_, kWordBits), sizeof(Word)));
    if (!made) throw std::bad_alloc();
    if (Word* none = nullptr; !bits_.compare_exchange_strong(none, made)) std::free(made);
  }
  has_changes_.store(true, std::memory_order_release);
}

void WrittenBytes::copy(uint64_t offset, uint64_t bytes, const WrittenBytes* origin, uint64_t from) {
  if (origin && origin->is_complete()) origin = nullptr;
  if (!origin && bytes == size_) return reset(true);
  for (uint64_t done = 0; done < bytes && (origin || !is_complete());) {
    const unsigned step =
        std::min(bytes - done,
                 kWordBits - std::max((offset + done) % kWordBits, origin ? (from + done) % kWordBits : 0));
    write(offset + done, step, origin ? origin->missing_in(from + done, step) : 0);
    done += step;
  }
}

}  // namespace softwarp::check
