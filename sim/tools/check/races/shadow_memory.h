// Shadow memory: the latest accesses to each word of a stretch of memory, within one launch.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/tools/check/races/order.h"
#include "sim/tools/check/races/shadow_pool.h"

namespace softwarp::check {

// Each pointer is to an array of cells, with one record for each word of the page. It exists only once it is
// needed, so data that is only read, or only written, costs twice its size.
struct Page {
  std::array<Record*, 4> writes{};  // plain ones, to different bytes of the word
  // Any number of these can be concurrent. The two that are kept are from threads as far apart as can be.
  std::array<Record*, 2> reads{}, strong_writes{};
  bool has_partial_writes = false;
};

// What the strong writes to a word hand to those who read it.
struct Flag {
  Clocks device, block;
  uint64_t block_number = 0;
};

class ShadowMemory {
 public:
  explicit ShadowMemory(ShadowPool& pool) : pool_(pool) {}
  ~ShadowMemory() { clear(); }
  ShadowMemory(const ShadowMemory&) = delete;
  ShadowMemory& operator=(const ShadowMemory&) = delete;

  Page& page(uint64_t number) {
    auto& [chunk_number, chunk] = recent_[number / kPagesPerChunk % recent_.size()];
    if (!chunk || chunk_number != number / kPagesPerChunk) [[unlikely]] {
      chunk = find_chunk(chunk_number = number / kPagesPerChunk);
    }
    return (*chunk)[number % kPagesPerChunk];
  }
  Record* cells(Record*& slot) { return slot ? slot : slot = pool_.take(); }

  void clear() {
    for (auto& [number, chunk] : chunks_) {
      for (Page& page : chunk) {
        for_each_array(page, [this](Record*& cells) { pool_.give_back(std::exchange(cells, nullptr)); });
        page.has_partial_writes = false;
      }
    }
    if (!flags.empty()) flags.clear();
  }
  void forget(uint64_t first_word, uint64_t end_word) {
    for (uint64_t word = first_word; word < end_word; ++word)
      for_each_array(page(word / kPageWords), [&](Record* cells) { cells[word % kPageWords] = 0; });
  }

  std::unordered_map<uint64_t, Flag> flags;  // by word

 private:
  static constexpr size_t kPagesPerChunk = 16;
  using Chunk = std::array<Page, kPagesPerChunk>;

  [[gnu::noinline]] Chunk* find_chunk(uint64_t number) { return &chunks_[number]; }
  template <class Visit>
  static void for_each_array(Page& page, Visit visit) {
    for (const std::span<Record*> arrays :
         {std::span<Record*>(page.writes), {page.reads}, {page.strong_writes}}) {
      for (Record*& cells : arrays) {
        if (cells) visit(cells);
      }
    }
  }

  ShadowPool& pool_;
  std::unordered_map<uint64_t, Chunk> chunks_;
  std::array<std::pair<uint64_t, Chunk*>, 128> recent_{};
};

}  // namespace softwarp::check
