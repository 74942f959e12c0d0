#include "sim/tools/check/races/shadow_memory.h"

#include <cstring>

namespace softwarp::check {

Page& ShadowMemory::find_page(uint64_t number) {
  if (const auto found = pages_.find(number); found != pages_.end()) return *found->second;
  Page& page = *pages_.emplace(number, pools_.pages.take()).first->second;
  page.used = page.filled = {};
  page.has_more_places = {};
  page.stamp = 0;
  page.is_exact = page.has_unknown_values = false;
  std::memset(page.lines.data(), 0, sizeof page.lines);
  return page;
}

Record* ShadowMemory::add_cells(Records::Array& array) {
  has_records_ = true;
  array = pools_.cells.take();
  array->fill(0);
  return array->data();
}

void ShadowMemory::clear() {
  constexpr size_t kMostEntriesKept = 128;
  clear_records();
  for (const auto& [number, page] : pages_) {
    page->values.reset();
    for (std::vector<Entry>* entries : {&page->log, &page->repeats}) {
      entries->clear();
      if (entries->capacity() > kMostEntriesKept) entries->shrink_to_fit();
    }
  }
  pages_.clear();
  recent_ = {};
}

void ShadowMemory::clear_records() {
  if (!flags.empty()) flags.clear();
  if (!std::exchange(has_records_, false)) return;
  for (const auto& [number, page] : pages_) page->records = {};
}

void ShadowMemory::forget(uint64_t first_word, uint64_t end_word) {
  for (uint64_t word = first_word; word < end_word; ++word)
    page(word / kPageWords).records.for_each_array([&](Cells& cells) { cells[word % kPageWords] = 0; });
}

}  // namespace softwarp::check
