// The latest jobs to have used each byte of global memory.
#pragma once

#include <map>

#include "sim/tools/check/footprint.h"
#include "sim/tools/check/tasks/job.h"

namespace softwarp::check {

// A use is dropped once a later job that is ordered after it has done as much. So its size follows that of
// the data, however many jobs there are.
class History {
 public:
  struct Past {
    JobPtr job;
    Touch touch;

    bool operator==(const Past&) const = default;
  };
  // Pages that are all alike.
  struct Span {
    uint64_t end_page;
    std::vector<Past> pasts;
  };
  using Spans = std::map<uint64_t, Span>;  // by first page

  // Calls visit(past, touch, address) for each use that has a byte in common with the footprint, if either
  // writes.
  template <class Visit>
  void for_each_overlap(const Footprint& footprint, Visit visit) const {
    for (const auto& [first_page, end_page, touch] : footprint.stretches()) {
      for (auto span = first_from(first_page); span != spans_.end() && span->first < end_page; ++span) {
        for (const Past& past : span->second.pasts) {
          if (!writes(touch.use) && !writes(past.touch.use)) continue;
          if (const auto offset = past.touch.bytes.first_in_common(touch.bytes))
            visit(past, touch, (std::max(first_page, span->first) * kPageBytes) + *offset);
        }
      }
    }
  }

  void add(const JobPtr& job, const Footprint& footprint);
  void forget(memory::Range range);
  // In those pages, the uses that `goes` picks.
  void drop(uint64_t first_page, uint64_t end_page, const std::function<bool(const Past&)>& goes);
  const Spans& spans() const { return spans_; }
  // The first that ends after the page.
  Spans::const_iterator first_from(uint64_t page) const;

 private:
  // Calls `edit` for the spans that then make up exactly those pages. With `fills`, they have no gaps.
  void change(uint64_t first_page, uint64_t end_page, bool fills,
              const std::function<void(std::vector<Past>&)>& edit);
  void split_at(uint64_t page);

  Spans spans_;
};

}  // namespace softwarp::check
