#include "sim/tools/check/races/shard_merger.h"

#include <cstring>

#include "sim/tools/check/races/message.h"
#include "sim/tools/check/races/rule.h"

namespace softwarp::check {
namespace {

// Visits the accesses of that use which the page remembers, logged or recorded.
template <class Visit>
void for_each_entry(const Shard& shard, const Page& page, Use use, Visit visit) {
  for (const Entry& entry : page.log) {
    if (entry.use == use) visit(entry);
  }
  const Records& records = page.records;
  std::span<const Records::Array> arrays = records.reads;
  if (writes(use))
    arrays = use == Use::Write ? std::span<const Records::Array>(records.writes) : records.strong_writes;
  for (const Records::Array& cells : arrays) {
    for (unsigned word = 0; cells && word < kPageWords; ++word) {
      const Record record = (*cells)[word];
      if (record == 0 || shard.sites[shard.format.site_of(record)].is_strong != is_strong(use)) continue;
      const unsigned first = std::countr_zero(record & kWordBytes);
      visit(Entry{record, static_cast<uint16_t>((4 * word) + first), 1,
                  static_cast<uint8_t>(std::bit_width(record & kWordBytes) - first), 0, use, false});
    }
  }
}

void add_bytes(PageMask& mask, const Entry& entry) {
  if (entry.stride <= entry.size) return set_bytes(mask, entry.offset, entry.end());
  for (unsigned offset = entry.offset; offset < entry.end(); offset += entry.stride)
    set_bytes(mask, offset, offset + entry.size);
}

// Each byte goes to one place. Those beyond `most_places`, and those that nothing remembers, go to the first.
void add_by_places(const Shard& shard, const Page& page, Use use, PageMask left, size_t most_places,
                   std::vector<Touch>& touches) {
  std::vector<std::pair<uint32_t, PageMask>> places = {{page.places[static_cast<size_t>(use)], {}}};
  size_t last = 0;
  for_each_entry(shard, page, use, [&](const Entry& entry) {
    const uint32_t place = shard.sites[shard.format.site_of(entry.first)].place;
    if (places[last].first != place) {
      last = std::ranges::find(places, place, &std::pair<uint32_t, PageMask>::first) - places.begin();
      if (last == most_places) last = 0;
      if (last == places.size()) places.emplace_back(place, PageMask{});
    }
    add_bytes(places[last].second, entry);
  });
  PageMask elsewhere{};
  for (const PageMask& mask : places | std::views::values | std::views::drop(1))
    std::ranges::transform(elsewhere, mask, elsewhere.begin(), std::bit_or{});
  for (size_t index = 0; index < elsewhere.size(); ++index) places[0].second[index] |= ~elsewhere[index];
  for (auto& [place, mask] : places) {
    for (size_t index = 0; index < mask.size(); ++index) {
      mask[index] &= left[index];
      left[index] &= ~mask[index];
    }
    if (mask != PageMask{}) touches.push_back({use, place, PageBytes(mask)});
  }
}

std::optional<Actor> find_actor(Shard& shard, uint64_t address, const Touch& touch) {
  const RecordFormat& format = shard.format;
  const unsigned offset = address % kPageBytes;
  std::optional<Actor> actor;
  for_each_entry(shard, shard.global.page(address / kPageBytes), touch.use, [&](const Entry& entry) {
    if (actor || offset < entry.offset || offset >= entry.end()) return;
    const unsigned element = entry.stride == 0 ? 0 : (offset - entry.offset) / entry.stride;
    if (offset >= entry.offset + (element * entry.stride) + entry.size ||
        shard.sites[format.site_of(entry.first)].place != touch.place)
      return;
    actor = Actor::of(format, entry.first + (entry.is_one_thread ? 0 : element * format.thread_unit()));
  });
  return actor;
}

template <class Visit>
void for_each_byte(const PageBytes& a, const PageBytes& b, Visit visit) {
  for (size_t index = 0; index < PageMask().size(); ++index) {
    for (uint64_t both = a.word(index) & b.word(index); both != 0; both &= both - 1)
      visit((64 * index) + std::countr_zero(both));
  }
}

}  // namespace

ShardMerger::Summary ShardMerger::summarize(Shard& shard) {
  const size_t most_places = shard.global.pages().size() <= 256 ? 64 : 8;
  Summary summary;
  summary.reserve(shard.global.pages().size());
  for (const auto& [number, page] : shard.global.pages()) {
    UsedPage& used = summary.emplace_back(UsedPage{number, {}});
    if (!page->has_unknown_values) used.values = std::move(page->values);
    for (unsigned index = 0; index < kUses; ++index) {
      const auto use = static_cast<Use>(index);
      const uint32_t place = page->places[index];
      if (page->used[index] == 0) continue;
      if (~page->filled[index] == 0 && !page->has_more_places[index]) {
        used.touches.push_back({use, place});
        continue;
      }
      PageMask mask{};
      for (const unsigned line : SetBits(page->used[index]))
        std::memcpy(&mask[2 * line], &page->lines[line].seen[index], sizeof(LineMask));
      page->has_more_places[index] ? add_by_places(shard, *page, use, mask, most_places, used.touches)
                                   : used.touches.push_back({use, place, PageBytes(mask)});
    }
  }
  std::ranges::sort(summary, {}, &UsedPage::number);
  return summary;
}

// Blocks of such a launch cannot order each other, so all that is left of rule.h is scopes and values.
void ShardMerger::compare(Shard& shard, const UsedPage& earlier, const UsedPage& later) {
  for (const Touch& second : later.touches) {
    for (const Touch& first : earlier.touches) {
      if ((!writes(first.use) && !writes(second.use)) ||
          are_morally_strong(shard.sites.of(first), shard.sites.of(second), Scope::Device))
        continue;
      const bool has_values = writes(first.use) && writes(second.use) && earlier.values && later.values &&
                              !shard.sites.of(first).is_atomic && !shard.sites.of(second).is_atomic;
      uint64_t offset =
          has_values ? kPageBytes : first.bytes.first_in_common(second.bytes).value_or(kPageBytes);
      if (has_values) {
        for_each_byte(first.bytes, second.bytes, [&](uint64_t byte) {
          if ((*earlier.values)[byte] != (*later.values)[byte]) offset = std::min(offset, byte);
        });
      }
      if (offset == kPageBytes) continue;
      const uint64_t address = (later.number * kPageBytes) + offset;
      report_race_across(shard, address, first, second, find_actor(shard, address, second));
    }
  }
}

void ShardMerger::join(UsedPage& earlier, UsedPage& later, const KernelLines& lines) {
  const auto stores = [&](const Touch& touch) {
    return writes(touch.use) && !lines.places[touch.place].is_atomic;
  };
  if (std::ranges::none_of(earlier.touches, stores)) {
    earlier.values = std::move(later.values);
  } else {
    for (const Touch& touch : later.touches) {
      if (stores(touch) && !later.values) earlier.values.reset();
      if (stores(touch) && earlier.values)
        for_each_byte(touch.bytes, {},
                      [&](uint64_t byte) { (*earlier.values)[byte] = (*later.values)[byte]; });
    }
  }
  for (const Touch& touch : later.touches) {
    const auto same = std::ranges::find_if(earlier.touches, [&](const Touch& each) {
      return each.use == touch.use && each.place == touch.place;
    });
    same == earlier.touches.end() ? earlier.touches.push_back(touch)
                                  : void(same->bytes = same->bytes.with(touch.bytes));
  }
}

void ShardMerger::add(Shard& shard, Summary summary) {
  const ptrdiff_t known = std::ssize(pages_);
  for (ptrdiff_t next = 0; UsedPage& page : summary) {
    next = std::ranges::lower_bound(pages_.begin() + next, pages_.begin() + known, page.number, {},
                                    &UsedPage::number) -
           pages_.begin();
    if (next == known || pages_[next].number != page.number) {
      pages_.push_back(std::move(page));
    } else {
      compare(shard, pages_[next], page);
      join(pages_[next], page, *shard.sites.lines());
    }
  }
  std::ranges::inplace_merge(pages_, pages_.begin() + known, {}, &UsedPage::number);
}

Footprint ShardMerger::footprint() const {
  Footprint footprint;
  for (const UsedPage& page : pages_) {
    for (const Touch& touch : page.touches) footprint.add(page.number, page.number + 1, touch);
  }
  return footprint;
}

}  // namespace softwarp::check
