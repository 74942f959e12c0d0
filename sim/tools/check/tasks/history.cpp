#include "sim/tools/check/tasks/history.h"

namespace softwarp::check {
namespace {

// Of one page. Beyond the first, repeats of a call are folded, and beyond the second the oldest goes.
constexpr size_t kMostApart = 8, kMostPasts = 128;

// Whether all that races with the earlier use also races with a later one that is ordered after it.
bool covers(Use later, Use earlier) {
  return (writes(later) || !writes(earlier)) && (!is_strong(later) || is_strong(earlier));
}

template <class Picks>
void subtract(std::vector<History::Past>& pasts, const PageBytes& bytes, Picks picks) {
  for (History::Past& past : pasts) {
    if (!picks(past)) continue;
    past.touch.bytes = past.touch.bytes.without(bytes);
    if (bytes.is_whole() || past.touch.bytes.is_empty()) past.job = nullptr;
  }
  std::erase_if(pasts, [](const History::Past& past) { return !past.job; });
}

// For a loop whose launches each use other bytes of the page. The earlier one stands for both, so a race with
// the later may be missed, but none is made up.
void fold_oldest_repeat(std::vector<History::Past>& pasts) {
  for (auto first = pasts.begin(); first != pasts.end(); ++first) {
    const auto second = std::find_if(first + 1, pasts.end(), [&](const History::Past& later) {
      const Job& a = *first->job;
      const Job& b = *later.job;
      return later.touch.use == first->touch.use && later.touch.place == first->touch.place &&
             a.lines == b.lines && a.stream == b.stream && a.call == b.call && b.end.is_after(a);
    });
    if (second == pasts.end()) continue;
    first->touch.bytes = first->touch.bytes.with(second->touch.bytes);
    pasts.erase(second);
    return;
  }
}

}  // namespace

History::Spans::const_iterator History::first_from(uint64_t page) const {
  const auto after = spans_.upper_bound(page);
  return after != spans_.begin() && std::prev(after)->second.end_page > page ? std::prev(after) : after;
}

void History::split_at(uint64_t page) {
  const auto after = spans_.lower_bound(page);
  if (after == spans_.begin()) return;
  Span& before = std::prev(after)->second;
  if (before.end_page > page)
    spans_.emplace_hint(after, page, Span{std::exchange(before.end_page, page), before.pasts});
}

void History::change(uint64_t first_page, uint64_t end_page, bool fills,
                     const std::function<void(std::vector<Past>&)>& edit) {
  split_at(first_page);
  split_at(end_page);
  auto span = spans_.lower_bound(first_page);
  for (uint64_t page = first_page; page < end_page;) {
    const uint64_t next = span == spans_.end() ? end_page : std::min(span->first, end_page);
    if (next != page && !fills) {
      page = next;
      continue;
    }
    if (next != page) span = spans_.emplace_hint(span, page, Span{next, {}});
    Span& own = span->second;
    edit(own.pasts);
    Span* before = span == spans_.begin() ? nullptr : &std::prev(span)->second;
    const bool joins = before && before->end_page == page && before->pasts == own.pasts;
    page = own.end_page;
    if (joins) before->end_page = page;
    span = joins || own.pasts.empty() ? spans_.erase(span) : std::next(span);
  }
}

void History::add(const JobPtr& job, const Footprint& footprint) {
  for (const auto& [first_page, end_page, touch] : footprint.stretches()) {
    change(first_page, end_page, true, [&](std::vector<Past>& pasts) {
      subtract(pasts, touch.bytes, [&](const Past& past) {
        return past.job != job && covers(touch.use, past.touch.use) && job->end.is_after(*past.job);
      });
      if (pasts.size() >= kMostApart) fold_oldest_repeat(pasts);
      if (pasts.size() == kMostPasts) pasts.erase(pasts.begin());
      pasts.push_back({job, touch});
    });
  }
}

void History::forget(memory::Range range) {
  if (spans_.empty()) return;
  const Footprint all = Footprint::writing(range);
  for (const auto& [first_page, end_page, touch] : all.stretches()) {
    change(first_page, end_page, false,
           [&](std::vector<Past>& pasts) { subtract(pasts, touch.bytes, [](const Past&) { return true; }); });
  }
}

void History::drop(uint64_t first_page, uint64_t end_page, const std::function<bool(const Past&)>& goes) {
  change(first_page, end_page, false, [&](std::vector<Past>& pasts) { std::erase_if(pasts, goes); });
}

}  // namespace softwarp::check
