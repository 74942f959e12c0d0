#include "sim/tools/check/races/races.h"

#include <cstring>

#include "sim/engine/interpreter/memory/spaces.h"
#include "support/text.h"

namespace softwarp::check {

// Tells from two records alone whether one is before the other, which nearly always settles it.
// For one record, or a Quad of them.
template <class T>
struct Floors {
  T thread_unit, warp_unit, block_unit;
  T clock_mask, warp_floor, block_floor;

  auto is_before(T past, T own) const {
    const T apart = past ^ own;
    const T clock = past & clock_mask;
    return past == 0 || (apart < block_unit && (clock < block_floor || apart < thread_unit ||
                                                (apart < warp_unit && clock < warp_floor)));
  }
  // Whether `second` is in a further warp or block from `first` than `own` is.
  auto is_further(T first, T second, T own) const {
    return ((own ^ first) < warp_unit && (second ^ first) >= warp_unit) ||
           ((own ^ first) < block_unit && (second ^ first) >= block_unit);
  }
};

namespace {

template <class Visit>
void for_each_word(const Access& access, const Part& part, Visit visit) {
  uint64_t last = ~uint64_t{0};
  for (const unsigned lane : SetBits(part.lanes)) {
    const uint64_t first = (access.addresses[lane] - part.place.history_base) / 4;
    if (std::exchange(last, first) == first) continue;
    for (uint64_t word = first; word < first + divide_up(access.size, 4); ++word) visit(word);
  }
}

}  // namespace

class RaceFinder::Pass {
 public:
  Pass(RaceFinder& finder, const Access& access, const Part& part)
      : finder_(finder),
        launch_(finder.block_.launch),
        format_(launch_.format),
        access_(access),
        part_(part),
        history_(*part.place.history),
        view_(finder.block_.order.view(access.warp)) {
    Order& order = finder.block_.order;
    const Record unit = format_.thread_unit();
    floors_ = {unit,
               unit << kLaneKeyBits,
               unit << format_.block_bits(),
               format_.clock_field(format_.last_clock()),
               format_.clock_field(view_.floor),
               format_.clock_field(order.block_floor())};
    lane_zero_ = format_.record(view_.lane_zero, order.stamp(), access.site.number);
    twin_ = format_.record(format_.twin(0, agent_of(access.op().instruction->opcode)), 0, 0);
  }

  void run() {
    const LaneMask lanes = without_repeats();
    if (access_.kind == Access::Kind::Load) {
      visit_runs<&Pass::read, &Pass::read_quads>(lanes);
    } else if (access_.site.is_strong) {
      visit_runs<&Pass::write_strongly, nullptr>(lanes);
    } else {
      visit_runs<&Pass::write, &Pass::write_quads>(lanes);
    }
  }

 private:
  // The first and the last of neighbours that do the same stand for them all.
  LaneMask without_repeats() const {
    if (access_.kind == Access::Kind::Store && !access_.site.is_strong) {
      for (const unsigned lane : SetBits(part_.repeats)) {
        if (!access_.value || access_.value(lane) != access_.value(lane - 1)) return part_.lanes;
      }
    }
    return part_.lanes & ~(part_.repeats & part_.repeats >> 1);
  }

  uint64_t word_of(unsigned lane) const { return (access_.addresses[lane] - part_.place.history_base) / 4; }
  Record own_of(unsigned lane) const { return lane_zero_ + (access_.thread_of(lane) * floors_.thread_unit); }

  template <auto kTouch, auto kTouchQuads>
  void visit_runs(LaneMask lanes) {
    const unsigned size = access_.size;
    const bool has_runs = std::popcount(lanes & ~part_.follows) <= 8;
    if (!has_runs && part_.place.space == ir::Space::Global) prefetch(lanes);
    if constexpr (!std::is_null_pointer_v<decltype(kTouchQuads)>) {
      if (size == 4 * kQuad || ((size == 4 || size == 8) && has_runs && (lanes & part_.follows) != 0)) {
        part_.for_each_run(lanes, [&](unsigned lane, unsigned count) {
          if (count * size >= 4 * kQuad) lanes &= ~(low_bits(visit_quads<kTouchQuads>(lane, count)) << lane);
        });
      }
    }
    size <= 4 ? visit_words<kTouch, true>(lanes) : visit_words<kTouch, false>(lanes);
  }

  // An access is aligned, so it stays within a page.
  template <auto kTouch, bool kIsOneWord>
  void visit_words(LaneMask lanes) {
    const unsigned size = access_.size;
    const Record bytes = low_bits(std::min(size, 4U));
    const uint64_t base = part_.place.history_base;
    const Record unit = access_.only_thread ? 0 : floors_.thread_unit;
    const Record first_own = own_of(0);
    Page* page = nullptr;
    uint64_t page_number = ~uint64_t{0};
    for (const unsigned lane : SetBits(lanes)) {
      lane_ = lane;
      const uint64_t offset = access_.addresses[lane] - base;
      if (offset / 4 / kPageWords != page_number)
        page = &history_.page(page_number = offset / 4 / kPageWords);
      const Record own = first_own + (lane * unit);
      size_t index = offset / 4 % kPageWords;
      (this->*kTouch)(*page, index, own | bytes << offset % 4);
      for (unsigned done = 4; !kIsOneWord && done < size; done += 4)
        (this->*kTouch)(*page, ++index, own | low_bits(std::min(size - done, 4U)));
    }
  }

  void prefetch(LaneMask lanes) {
    for (const unsigned lane : SetBits(lanes)) {
      const Page& page = history_.page(word_of(lane) / kPageWords);
      for (const Record* plane : {page.writes[0], page.reads[0], page.reads[1]}) {
        if (plane) __builtin_prefetch(&plane[word_of(lane) % kPageWords]);
      }
    }
  }

  // Consecutive whole words, for as long as the floors settle them.
  struct Quads {
    Page& page;
    size_t index, end;
    Floors<Quad> floors;
    Quad own, step, twin;

    bool is_settled(const Record* plane) const {
      return !plane || any_of(~floors.is_before(load_quad(plane + index), own)) == 0;
    }
    void advance() {
      index += kQuad;
      own += step;
    }
  };

  // Gives how many lanes it has done.
  template <auto kTouchQuads>
  unsigned visit_quads(unsigned lane, unsigned count) {
    const unsigned shift = std::countr_zero(access_.size / 4);
    const size_t first = word_of(lane) % kPageWords;
    Page& page = history_.page(word_of(lane) / kPageWords);
    if (page.has_partial_writes || page.strong_writes[0]) return 0;
    const Record unit = access_.only_thread ? 0 : floors_.thread_unit;
    const Quad own = quad_of(own_of(lane) | kWordBytes) +
                     (quad_of(unit) & (shift == 0 ? Quad{0, -1, 0, -1} : Quad{})) +
                     (quad_of(2 * unit >> shift) & (shift < 2 ? Quad{0, 0, -1, -1} : Quad{}));
    Quads quads{page,
                first,
                first + (std::min<size_t>(count << shift, kPageWords - first) / kQuad * kQuad),
                {quad_of(floors_.thread_unit), quad_of(floors_.warp_unit), quad_of(floors_.block_unit),
                 quad_of(floors_.clock_mask), quad_of(floors_.warp_floor), quad_of(floors_.block_floor)},
                own,
                quad_of(kQuad * unit >> shift),
                quad_of(twin_)};
    (this->*kTouchQuads)(quads);
    return (quads.index - first) >> shift;
  }

  void read_quads(Quads& at) {
    const Record* writes = at.page.writes[0];
    Record* firsts = history_.plane(at.page.reads[0]);
    for (; at.index != at.end && at.is_settled(writes); at.advance()) {
      const Quad kept = at.own | at.twin;
      const Quad first = load_quad(firsts + at.index);
      const Quad is_stale = at.floors.is_before(first, at.own) | ((first ^ kept) < at.floors.thread_unit);
      store_quad(firsts + at.index, is_stale ? kept : first);
      if (any_of(~is_stale) == 0) continue;
      Record* seconds = history_.plane(at.page.reads[1]) + at.index;
      const Quad second = load_quad(seconds);
      const Quad stays =
          is_stale | (at.floors.is_further(first, second, kept) & ~at.floors.is_before(second, at.own));
      store_quad(seconds, stays ? second : kept);
    }
  }

  void write_quads(Quads& at) {
    Record* writes = history_.plane(at.page.writes[0]);
    const auto [firsts, seconds] = at.page.reads;
    for (; at.index != at.end && at.is_settled(writes) && at.is_settled(firsts) && at.is_settled(seconds);
         at.advance()) {
      store_quad(writes + at.index, at.own | at.twin);
      if (firsts) store_quad(firsts + at.index, Quad{});
      if (seconds) store_quad(seconds + at.index, Quad{});
    }
  }

  bool is_unordered(Record past, Record own) {
    return !floors_.is_before(past, own) && (past & own & kWordBytes) != 0 && !is_known(past);
  }

  [[gnu::noinline]] bool is_known(Record past) {
    const ThreadKey thread = format_.thread_of(past);
    const Clock clock = format_.clock_of(past);
    const unsigned lane = access_.thread_of(lane_);
    if ((known_.lanes >> lane & 1) != 0 && known_.range.covers(thread, clock)) return true;
    const std::optional<Order::Knowledge> found = Order::find_knowledge(view_, lane, thread, clock);
    if (found) known_ = *found;
    return found.has_value();
  }

  void check(const Record* plane, size_t index, Record own, bool was_write) {
    if (plane && is_unordered(plane[index], own)) [[unlikely]] {
      meet(plane[index], index, was_write);
    }
  }

  void check_writes(const Page& page, size_t index, Record own) {
    check(page.writes[0], index, own, true);
    for (size_t first = 1; page.has_partial_writes && first < 4; ++first)
      check(page.writes[first], index, own, true);
  }

  // What a strong read sees comes before it, and so before whatever its thread then does to that word.
  void check_strong_writes(const Page& page, size_t index, Record own) {
    if (!page.strong_writes[0]) return;
    for (Record* plane : page.strong_writes) {
      if (!access_.site.is_strong || launch_.sites.has_block_scopes()) check(plane, index, own, true);
      if (plane && access_.site.observes) strip(plane[index], own);
    }
  }

  static void strip(Record& past, Record own) {
    past &= ~(own & kWordBytes);
    if ((past & kWordBytes) == 0) past = 0;
  }

  void keep(std::array<Record*, 2>& planes, size_t index, Record own) {
    const Record kept = own | twin_;
    Record& first = history_.plane(planes[0])[index];
    if (floors_.is_before(first, own) || (first ^ kept) < floors_.thread_unit) {
      first = (first ^ kept) <= kWordBytes ? first | kept : kept;
      return;
    }
    Record& second = history_.plane(planes[1])[index];
    if (!floors_.is_further(first, second, kept) || floors_.is_before(second, own)) second = kept;
  }

  void read(Page& page, size_t index, Record own) {
    check_writes(page, index, own);
    check_strong_writes(page, index, own);
    keep(page.reads, index, own);
  }

  void write_strongly(Page& page, size_t index, Record own) {
    check_writes(page, index, own);
    check_strong_writes(page, index, own);
    if (page.reads[0]) {
      for (const Record* plane : page.reads) check(plane, index, own, false);
    }
    keep(page.strong_writes, index, own);
  }

  // One that repeats another thread's changes nothing for those who have read that.
  void write(Page& page, size_t index, Record own) {
    is_repeat_ = false;
    check_writes(page, index, own);
    for (Record* plane : page.reads) {
      if (!plane || is_repeat_) break;
      check(plane, index, own, false);
      strip(plane[index], own);
    }
    for (Record* plane : page.strong_writes) {
      if (!plane) break;
      check(plane, index, own, true);
      strip(plane[index], own);
    }
    if ((own & kWordBytes) != kWordBytes || page.has_partial_writes)
      return keep_part(page, index, own | twin_);
    history_.plane(page.writes[0])[index] = own | twin_;
  }

  // Bytes that one thread writes on one line share a record.
  [[gnu::noinline]] void keep_part(Page& page, size_t index, Record kept) {
    page.has_partial_writes = true;
    const auto line_of = [&](Record record) {
      const ir::SourceLocation& location = launch_.sites[format_.site_of(record)].op->instruction->location;
      return std::pair(location.source_file,
                       location.source_line != 0 ? location.source_line : location.line);
    };
    for (Record* plane : page.writes) {
      if (!plane || plane[index] == 0) continue;
      if ((plane[index] ^ kept) < format_.clock_field(1) && line_of(plane[index]) == line_of(kept))
        kept |= plane[index] & kWordBytes;
      strip(plane[index], kept);
    }
    history_.plane(*std::ranges::find_if(
        page.writes, [&](const Record* plane) { return !plane || plane[index] == 0; }))[index] = kept;
  }

  // The rest is for two accesses that nothing orders.

  uint64_t address_of(size_t index) const {
    const uint64_t first = access_.addresses[lane_];
    return first + (4 * (index - ((first - part_.place.history_base) / 4 % kPageWords)));
  }
  unsigned bytes_at(uint64_t address) const {
    return std::min<uint64_t>(access_.addresses[lane_] + access_.size - address, 4);
  }
  uint32_t in_memory(uint64_t address, unsigned bytes) const {
    uint32_t value = 0;
    if (const std::byte* host = exec::GenericSpace<false>::find(access_.warp, address, bytes, lane_))
      std::memcpy(&value, host, bytes);
    return value;
  }
  uint32_t written_by(unsigned lane, uint64_t address) const {
    uint32_t value = 0;
    std::memcpy(&value, &access_.value(lane)[address - access_.addresses[lane]], bytes_at(address));
    return value;
  }
  static uint64_t equal_write_key(uint64_t address, unsigned warp) { return (address << 8) + warp; }

  // Lower lanes of this instruction have not yet written theirs.
  bool writes_same_value(Record past, uint64_t address) {
    if (!access_.value) return false;
    uint32_t before = in_memory(address, bytes_at(address));
    for (const unsigned lane : SetBits(part_.lanes & low_bits(lane_))) {
      if (access_.addresses[lane] == access_.addresses[lane_]) before = written_by(lane, address);
    }
    if (written_by(lane_, address) != before) return false;
    if ((past ^ lane_zero_) < floors_.block_unit)
      finder_.equal_writes_[equal_write_key(address, format_.warp_of(format_.thread_of(past)))] = {past,
                                                                                                   before};
    return true;
  }

  bool follows_equal_write(uint64_t address) {
    for (unsigned warp = 0; warp < access_.warp.block().warps().size() && !finder_.equal_writes_.empty();
         ++warp) {
      const auto found = finder_.equal_writes_.find(equal_write_key(address, warp));
      if (found == finder_.equal_writes_.end()) continue;
      const auto [record, value] = found->second;
      if (value == in_memory(address, std::popcount(record & kWordBytes)) &&
          (warp == access_.warp.index() || !is_unordered(record, lane_zero_ | kWordBytes)))
        return true;
    }
    return false;
  }

  [[gnu::noinline]] void meet(Record past, size_t index, bool was_write) {
    const Site& other = launch_.sites[format_.site_of(past)];
    const ThreadKey thread = format_.thread_of(past);
    const Actor actor{format_.block_of(thread), format_.warp_of(thread), RecordFormat::lane_of(thread)};
    const bool is_same_block = actor.block == format_.block_of(view_.lane_zero);
    const bool are_strong = other.is_strong && access_.site.is_strong;
    if (are_strong && (is_same_block || !(other.is_block_scoped || access_.site.is_block_scoped))) return;
    const uint64_t address = address_of(index);
    if (was_write && access_.kind == Access::Kind::Store && !is_atomic(other.op->instruction->opcode) &&
        writes_same_value(past, address)) {
      is_repeat_ = true;
      return;
    }
    if (was_write && access_.kind == Access::Kind::Load && follows_equal_write(address)) return;

    Reporter& reporter = launch_.reporter;
    const bool is_unfinished = format_.agent_of(thread) != Agent::Thread;
    reporter.add(
        is_unfinished ? Defect::Kind::UnfinishedCopy : Defect::Kind::Race, access_.op(), other.op,
        [&](Defect& defect) {
          const std::string earlier = describe_access(*other.op->instruction, was_write);
          std::string why =
              actor.warp == access_.warp.index() ? "another lane of the warp" : "another warp of the block";
          why = text("is not ordered with the {} by {}", earlier, is_same_block ? why : "another block");
          if (are_strong) why += ", since one of them has only its block for a scope";
          if (is_unfinished) why = text("does not come after the wait for the {} there", earlier);
          defect.message = text("the {} at {} {}", access_.verb(), reporter.describe_address(address), why);
          defect.events = {reporter.event(access_.op(), access_.actor(lane_), access_.verb()),
                           reporter.event(*other.op, actor, earlier)};
          attach_memory(launch_, defect, address);
        });
  }

  RaceFinder& finder_;
  LaunchState& launch_;
  const RecordFormat& format_;
  const Access& access_;
  const Part& part_;
  History& history_;
  const Order::View& view_;
  Floors<Record> floors_{};
  Record lane_zero_ = 0;
  Record twin_ = 0;         // what makes a record that of the thread's agent
  Order::Knowledge known_;  // the latest that has helped
  unsigned lane_ = 0;
  bool is_repeat_ = false;
};

void RaceFinder::check(const Access& access, const Part& part) {
  if (access.site.is_strong) {
    if (access.kind != Access::Kind::Load) release(access, part);
    if (access.site.observes && !part.place.history->flags.empty()) acquire(access, part);
  }
  with_vectors(block_.launch.simd, [&] { Pass(*this, access, part).run(); });
}

void RaceFinder::release(const Access& access, const Part& part) {
  if (access.site.releases) block_.order.fence(access.warp, part.lanes, !access.site.is_block_scoped);
  const Fenced& fenced = block_.order.view(access.warp).fenced;
  if (fenced.block.empty()) return;
  const uint64_t block = access.warp.block().number();
  for_each_word(access, part, [&](uint64_t word) {
    Flag& flag = part.place.history->flags[word];
    flag.device.join(fenced.device);
    if (std::exchange(flag.block_number, block) != block) flag.block = {};
    if (!fenced.block.is_same_as(fenced.device)) flag.block.join(fenced.block);
  });
}

// No fence is asked of the reader: what it does next depends on the flag, and NVIDIA's own examples have
// none.
void RaceFinder::acquire(const Access& access, const Part& part) {
  Message message;
  Clocks in_block;
  for_each_word(access, part, [&](uint64_t word) {
    const auto flag = part.place.history->flags.find(word);
    if (flag == part.place.history->flags.end()) return;
    message.fenced.device.join(flag->second.device);
    if (flag->second.block_number == access.warp.block().number()) in_block.join(flag->second.block);
  });
  message.known = message.fenced.device;
  message.known.join(in_block);
  message.fenced.block = message.known;
  block_.order.receive(access.warp, part.lanes, message);
}

}  // namespace softwarp::check
