// Shadow memory: what one shard has done to global memory, or one block to its shared memory.
//
// Most accesses share no byte with an earlier one that could race with them. Masks of bytes show that, and
// such an access is only logged. When one does overlap, its page becomes exact: the log turns into records
// for each word, which races/judge compares.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "sim/tools/check/footprint.h"
#include "sim/tools/check/races/lines.h"
#include "sim/tools/check/races/order.h"
#include "sim/tools/check/races/pool.h"

namespace softwarp::check {

constexpr uint64_t kPageWords = kPageBytes / 4;
constexpr unsigned kPageLines = kPageBytes / kLineBytes;
constexpr size_t kLongestLog = 512;  // which takes as much room as a page's records

struct Line {
  std::array<LineMask, kUses> seen;
  // Says which thread has each byte, if all accesses agree on that, as when threads update their own
  // elements.
  uint64_t owner;
  // In shared memory, the phase that this is about. In global memory, the block that last added to it.
  uint32_t stamp;

  LineMask written() const {
    return seen[static_cast<size_t>(Use::Write)] | seen[static_cast<size_t>(Use::StrongWrite)];
  }
};

// Neighbouring lanes' accesses at one stride, within a page.
struct Entry {
  Record first;  // of the first lane, without bytes
  uint16_t offset;
  uint8_t count, size;
  uint8_t stride;  // 0 if they all have one address
  Use use;
  bool is_one_thread;  // its "lanes" are the chunks of a bulk copy

  unsigned end() const { return offset + ((count - 1) * stride) + size; }
};

using Cells = std::array<Record, kPageWords>;
using PageValues = std::array<std::byte, kPageBytes>;

// Each array exists only once it is needed.
struct Records {
  using Array = Pool<Cells>::Pointer;

  std::array<Array, 4> writes{};  // plain ones, to different bytes of the word
  // Any number of these can be concurrent. The two that are kept are from threads as far apart as can be.
  std::array<Array, 2> reads{}, strong_writes{};
  bool has_partial_writes = false;
  bool has_generic_writes = false;  // not by the async proxy

  template <class Visit>
  void for_each_array(Visit visit) const {
    for (const std::span<const Array> arrays : {std::span<const Array>(writes), {reads}, {strong_writes}}) {
      for (const Array& cells : arrays) {
        if (cells) visit(*cells);
      }
    }
  }
};

struct Page {
  // Masks of lines, by use: those with some bytes seen, and those with all.
  std::array<uint32_t, kUses> used{}, filled{};
  std::array<uint32_t, kUses> places{};  // where in the kernel the first of them was
  std::array<bool, kUses> has_more_places{};
  uint32_t stamp = 0;  // the phase that `repeats`, or all of shared memory, is about
  bool is_exact = false;
  bool has_unknown_values = false;
  std::vector<Entry> log;
  std::vector<Entry>
      repeats;  // in global memory, those that added no byte: only their own block can race with them
  Pool<PageValues>::Pointer values;  // that were written, if the launch has several shards
  Records records;
  std::array<Line, kPageLines> lines;

  // In global memory. True if it is not the first place.
  bool add_bytes(Use use, uint32_t place, unsigned line, LineMask bytes) {
    const auto index = static_cast<size_t>(use);
    if (used[index] == 0) places[index] = place;
    used[index] |= 1U << line;
    filled[index] |= uint32_t{~(lines[line].seen[index] |= bytes) == 0} << line;
    has_more_places[index] |= places[index] != place;
    return places[index] != place;
  }
};

struct ShadowPools {
  Pool<Cells> cells;
  Pool<PageValues> values;
  Pool<Page> pages;  // which hold nothing of the others

  void shrink_to(size_t bytes_each) {
    cells.shrink_to(bytes_each);
    values.shrink_to(bytes_each);
    pages.shrink_to(bytes_each);
  }
};

// What the strong writes to a word hand to those who read it.
struct Flag {
  Fenced fenced;
  Clocks meant;        // as in Fenced
  uint64_t block = 0;  // that wrote it last; the narrow scopes are for that block and its cluster
};

class ShadowMemory {
 public:
  using Pages = boost::unordered_flat_map<uint64_t, Pool<Page>::Pointer>;

  explicit ShadowMemory(ShadowPools& pools) : pools_(pools) {}
  ~ShadowMemory() { clear(); }
  ShadowMemory(const ShadowMemory&) = delete;
  ShadowMemory& operator=(const ShadowMemory&) = delete;

  Page& page(uint64_t number) {
    auto& [known, page] = recent_[(number ^ number >> 6) % recent_.size()];
    if (known != number + 1) [[unlikely]] {
      page = &find_page(number);
      known = number + 1;
    }
    return *page;
  }
  const Pages& pages() const { return pages_; }
  Record* cells(Records::Array& array) { return array ? array->data() : add_cells(array); }

  void clear();
  // For shared memory, whose masks and logs go by their stamps.
  void clear_records();
  // For a page that is exact.
  void forget(uint64_t first_word, uint64_t end_word);

  std::unordered_map<uint64_t, Flag> flags;  // by word

 private:
  Page& find_page(uint64_t number);
  Record* add_cells(Records::Array& array);

  ShadowPools& pools_;
  Pages pages_;
  std::array<std::pair<uint64_t, Page*>, 64> recent_{};
  bool has_records_ = false;
};

}  // namespace softwarp::check
