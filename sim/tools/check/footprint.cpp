#include "sim/tools/check/footprint.h"

#include <algorithm>

#include "support/bits.h"

namespace softwarp::check {
namespace {

// Those of its bytes that lie in the page.
PageBytes bytes_in(uint64_t page, memory::Range range) {
  const uint64_t start = page * kPageBytes;
  PageMask mask{};
  set_bytes(mask, std::max(range.begin, start) - start, std::min(range.end - start, kPageBytes));
  return PageBytes(mask);
}

}  // namespace

void set_bytes(PageMask& mask, uint64_t begin, uint64_t end) {
  for (uint64_t step = 0; begin < end; begin += step) {
    step = std::min(end - begin, 64 - (begin % 64));
    mask[begin / 64] |= low_bits(step) << begin % 64;
  }
}

PageBytes::PageBytes(const PageMask& mask) {
  if (std::ranges::any_of(mask, [](uint64_t word) { return ~word != 0; }))
    mask_ = std::make_shared<PageMask>(mask);
}

std::optional<uint64_t> PageBytes::first_in_common(const PageBytes& other) const {
  if (is_whole() && other.is_whole()) return 0;
  for (size_t index = 0; index < PageMask().size(); ++index) {
    if (const uint64_t both = word(index) & other.word(index)) return (64 * index) + std::countr_zero(both);
  }
  return std::nullopt;
}

PageBytes PageBytes::with(const PageBytes& other) const {
  if (is_whole() || other.is_whole()) return {};
  PageMask mask;
  for (size_t index = 0; index < mask.size(); ++index) mask[index] = word(index) | other.word(index);
  return PageBytes(mask);
}

PageBytes PageBytes::without(const PageBytes& other) const {
  static const PageBytes kNone{PageMask{}};
  if (other.is_whole()) return kNone;
  if (!first_in_common(other)) return *this;
  PageMask mask;
  for (size_t index = 0; index < mask.size(); ++index) mask[index] = word(index) & ~other.word(index);
  return PageBytes(mask);
}

void Footprint::add(uint64_t first_page, uint64_t end_page, const Touch& touch) {
  constexpr size_t kMostCompared = 4;  // a page may have several uses
  for (size_t back = 1; back <= std::min(stretches_.size(), kMostCompared); ++back) {
    Stretch& last = stretches_[stretches_.size() - back];
    if (last.touch.use != touch.use || last.touch.place != touch.place) continue;
    if (last.first_page == first_page && last.end_page == end_page) {
      last.touch.bytes = last.touch.bytes.with(touch.bytes);
      return;
    }
    if (last.end_page == first_page && last.touch.bytes == touch.bytes) {
      last.end_page = end_page;
      return;
    }
  }
  stretches_.push_back({first_page, end_page, touch});
}

void Footprint::add(memory::Range range, Use use, uint32_t place) {
  for (uint64_t next = range.begin; next < range.end;) {
    const uint64_t page = next / kPageBytes;
    const uint64_t whole = next % kPageBytes == 0 ? (range.end - next) / kPageBytes : 0;
    const uint64_t end = page + std::max<uint64_t>(whole, 1);
    add(page, end, {use, place, whole == 0 ? bytes_in(page, range) : PageBytes()});
    next = end * kPageBytes;
  }
}

bool Footprint::reaches(memory::Range range) const {
  return std::ranges::any_of(stretches_, [&](const Stretch& stretch) {
    const uint64_t first = std::max(stretch.first_page, range.begin / kPageBytes);
    const uint64_t end = std::min(stretch.end_page, divide_up(range.end, kPageBytes));
    return first < end && (end - first > 1 || stretch.touch.bytes.first_in_common(bytes_in(first, range)));
  });
}

}  // namespace softwarp::check
