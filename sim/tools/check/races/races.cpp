#include "sim/tools/check/races/races.h"

#include <cstring>

#include "sim/engine/interpreter/memory/spaces.h"
#include "sim/tools/check/races/epochs.h"
#include "sim/tools/check/races/message.h"
#include "sim/tools/check/races/rule.h"

namespace softwarp::check {

// Walks the shadow memory of one access. It judges each earlier access that the epochs leave open, and then
// records this one. Runs of whole words go four at a time.
class RaceFinder::Pass {
 public:
  Pass(RaceFinder& finder, const Access& access, const Part& part)
      : finder_(finder),
        launch_(finder.block_.launch),
        format_(launch_.format),
        access_(access),
        part_(part),
        shadow_(*part.storage.shadow),
        view_(finder.block_.order.view(access.warp)) {
    Order& order = finder.block_.order;
    const Record unit = format_.thread_unit();
    epochs_ = {unit,
               unit << kLaneKeyBits,
               unit << format_.block_bits(),
               format_.clock_field(format_.last_clock()),
               format_.clock_field(view_.epoch),
               format_.clock_field(order.block_epoch())};
    lane_zero_ = format_.record(view_.lane_zero, order.stamp(), access.site.number);
    agent_bits_ = format_.record(format_.agent_key(0, agent_of(access.op().instruction->opcode)), 0, 0);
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
  // Of neighbouring lanes with the same address and value, the first and the last stand for all.
  LaneMask without_repeats() const {
    if (access_.kind == Access::Kind::Store && !access_.site.is_strong) {
      for (const unsigned lane : SetBits(part_.repeats)) {
        if (!access_.value || access_.value(lane) != access_.value(lane - 1)) return part_.lanes;
      }
    }
    return part_.lanes & ~(part_.repeats & part_.repeats >> 1);
  }

  uint64_t word_of(unsigned lane) const { return (access_.addresses[lane] - part_.storage.shadow_base) / 4; }
  Record own_of(unsigned lane) const { return lane_zero_ + (access_.thread_of(lane) * epochs_.thread_unit); }

  template <auto kTouch, auto kTouchQuads>
  void visit_runs(LaneMask lanes) {
    const unsigned size = access_.size;
    const bool has_runs = std::popcount(lanes & ~part_.follows) <= 8;
    if (!has_runs && part_.storage.space == ir::Space::Global) prefetch(lanes);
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
    const uint64_t base = part_.storage.shadow_base;
    const Record unit = access_.only_thread ? 0 : epochs_.thread_unit;
    const Record first_own = own_of(0);
    Page* page = nullptr;
    uint64_t page_number = ~uint64_t{0};
    for (const unsigned lane : SetBits(lanes)) {
      lane_ = lane;
      const uint64_t offset = access_.addresses[lane] - base;
      if (offset / 4 / kPageWords != page_number) page = &shadow_.page(page_number = offset / 4 / kPageWords);
      const Record own = first_own + (lane * unit);
      size_t index = offset / 4 % kPageWords;
      (this->*kTouch)(*page, index, own | bytes << offset % 4);
      for (unsigned done = 4; !kIsOneWord && done < size; done += 4)
        (this->*kTouch)(*page, ++index, own | low_bits(std::min(size - done, 4U)));
    }
  }

  void prefetch(LaneMask lanes) {
    for (const unsigned lane : SetBits(lanes)) {
      const Page& page = shadow_.page(word_of(lane) / kPageWords);
      for (const Record* cells : {page.writes[0], page.reads[0], page.reads[1]}) {
        if (cells) __builtin_prefetch(&cells[word_of(lane) % kPageWords]);
      }
    }
  }

  // Consecutive whole words, for as long as the epochs settle them.
  struct Quads {
    Page& page;
    size_t index, end;
    Epochs<Quad> epochs;
    Quad own, step, agent_bits;

    bool is_settled(const Record* cells) const {
      return !cells || any_of(~epochs.is_before(load_quad(cells + index), own)) == 0;
    }
    void advance() {
      index += kQuad;
      own += step;
    }
  };

  // Returns how many lanes it has dealt with.
  template <auto kTouchQuads>
  unsigned visit_quads(unsigned lane, unsigned count) {
    const unsigned shift = std::countr_zero(access_.size / 4);
    const size_t first = word_of(lane) % kPageWords;
    Page& page = shadow_.page(word_of(lane) / kPageWords);
    if (page.has_partial_writes || page.strong_writes[0]) return 0;
    const Record unit = access_.only_thread ? 0 : epochs_.thread_unit;
    const Quad own = quad_of(own_of(lane) | kWordBytes) +
                     (quad_of(unit) & (shift == 0 ? Quad{0, -1, 0, -1} : Quad{})) +
                     (quad_of(2 * unit >> shift) & (shift < 2 ? Quad{0, 0, -1, -1} : Quad{}));
    Quads quads{page,
                first,
                first + (std::min<size_t>(count << shift, kPageWords - first) / kQuad * kQuad),
                {quad_of(epochs_.thread_unit), quad_of(epochs_.warp_unit), quad_of(epochs_.block_unit),
                 quad_of(epochs_.clock_mask), quad_of(epochs_.warp_epoch), quad_of(epochs_.block_epoch)},
                own,
                quad_of(kQuad * unit >> shift),
                quad_of(agent_bits_)};
    (this->*kTouchQuads)(quads);
    return (quads.index - first) >> shift;
  }

  void read_quads(Quads& at) {
    const Record* writes = at.page.writes[0];
    Record* firsts = shadow_.cells(at.page.reads[0]);
    for (; at.index != at.end && at.is_settled(writes); at.advance()) {
      const Quad kept = at.own | at.agent_bits;
      const Quad first = load_quad(firsts + at.index);
      const Quad is_stale = at.epochs.is_before(first, at.own) | ((first ^ kept) < at.epochs.thread_unit);
      store_quad(firsts + at.index, is_stale ? kept : first);
      if (any_of(~is_stale) == 0) continue;
      Record* seconds = shadow_.cells(at.page.reads[1]) + at.index;
      const Quad second = load_quad(seconds);
      const Quad stays =
          is_stale | (at.epochs.is_further(first, second, kept) & ~at.epochs.is_before(second, at.own));
      store_quad(seconds, stays ? second : kept);
    }
  }

  void write_quads(Quads& at) {
    Record* writes = shadow_.cells(at.page.writes[0]);
    const auto [firsts, seconds] = at.page.reads;
    for (; at.index != at.end && at.is_settled(writes) && at.is_settled(firsts) && at.is_settled(seconds);
         at.advance()) {
      store_quad(writes + at.index, at.own | at.agent_bits);
      if (firsts) store_quad(firsts + at.index, Quad{});
      if (seconds) store_quad(seconds + at.index, Quad{});
    }
  }

  // By the vector clocks.
  bool is_known(Record past) {
    const ThreadKey thread = format_.thread_of(past);
    const Clock clock = format_.clock_of(past);
    const unsigned lane = access_.thread_of(lane_);
    if ((known_.lanes >> lane & 1) != 0 && known_.range.covers(thread, clock)) return true;
    const std::optional<Order::Knowledge> found = Order::find_knowledge(view_, lane, thread, clock);
    if (found) known_ = *found;
    return found.has_value();
  }

  // An earlier access and this one, as rule.h asks about them.
  struct Pair {
    Pass& pass;
    Record earlier, later;
    size_t index;
    bool earlier_wrote;

    bool share_a_byte() const { return (earlier & later & kWordBytes) != 0; }
    bool one_writes() const { return earlier_wrote || pass.access_.kind != Access::Kind::Load; }
    bool happens_before() const { return pass.epochs_.is_before(earlier, later) || pass.is_known(earlier); }
    const Site& earlier_site() const { return pass.launch_.sites[pass.format_.site_of(earlier)]; }
    const Site& later_site() const { return pass.access_.site; }
    bool in_same_block() const {
      return pass.format_.block_of(pass.format_.thread_of(earlier)) ==
             pass.format_.block_of(pass.view_.lane_zero);
    }
    bool order_cannot_change_value() const {
      if (!earlier_wrote) return false;
      const uint64_t address = pass.address_of(index);
      if (pass.access_.kind == Access::Kind::Load) return pass.follows_equal_write(address);
      return pass.access_.kind == Access::Kind::Store && !is_atomic(earlier_site().op->instruction->opcode) &&
             pass.writes_same_value(earlier, address);
    }
  };

  [[gnu::noinline]] void judge(const Pair& pair) {
    if (!is_race(pair)) return;
    report_race(launch_, {access_, lane_, address_of(pair.index), pair.earlier, pair.earlier_wrote,
                          pair.in_same_block()});
  }

  void check(const Record* cells, size_t index, Record own, bool was_write) {
    if (cells && !epochs_.is_before(cells[index], own) && (cells[index] & own & kWordBytes) != 0)
        [[unlikely]] {
      judge({*this, cells[index], own, index, was_write});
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
    for (Record* cells : page.strong_writes) {
      if (!access_.site.is_strong || launch_.sites.has_block_scopes()) check(cells, index, own, true);
      if (cells && access_.site.observes) strip(cells[index], own);
    }
  }

  static void strip(Record& past, Record own) {
    past &= ~(own & kWordBytes);
    if ((past & kWordBytes) == 0) past = 0;
  }

  void keep(std::array<Record*, 2>& arrays, size_t index, Record own) {
    const Record kept = own | agent_bits_;
    Record& first = shadow_.cells(arrays[0])[index];
    if (epochs_.is_before(first, own) || (first ^ kept) < epochs_.thread_unit) {
      first = (first ^ kept) <= kWordBytes ? first | kept : kept;
      return;
    }
    Record& second = shadow_.cells(arrays[1])[index];
    if (!epochs_.is_further(first, second, kept) || epochs_.is_before(second, own)) second = kept;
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
      for (const Record* cells : page.reads) check(cells, index, own, false);
    }
    keep(page.strong_writes, index, own);
  }

  // A write of the value that another thread has written cannot race with the readers of that value.
  void write(Page& page, size_t index, Record own) {
    is_repeat_ = false;
    check_writes(page, index, own);
    for (Record* cells : page.reads) {
      if (!cells || is_repeat_) break;
      check(cells, index, own, false);
      strip(cells[index], own);
    }
    for (Record* cells : page.strong_writes) {
      if (!cells) break;
      check(cells, index, own, true);
      strip(cells[index], own);
    }
    if ((own & kWordBytes) != kWordBytes || page.has_partial_writes)
      return keep_part(page, index, own | agent_bits_);
    shadow_.cells(page.writes[0])[index] = own | agent_bits_;
  }

  // Bytes that one thread writes on one line share a record.
  [[gnu::noinline]] void keep_part(Page& page, size_t index, Record kept) {
    page.has_partial_writes = true;
    const auto line_of = [&](Record record) {
      const ir::SourceLocation& location = launch_.sites[format_.site_of(record)].op->instruction->location;
      return std::pair(location.source_file,
                       location.source_line != 0 ? location.source_line : location.line);
    };
    for (Record* cells : page.writes) {
      if (!cells || cells[index] == 0) continue;
      if ((cells[index] ^ kept) < format_.clock_field(1) && line_of(cells[index]) == line_of(kept))
        kept |= cells[index] & kWordBytes;
      strip(cells[index], kept);
    }
    shadow_.cells(*std::ranges::find_if(
        page.writes, [&](const Record* cells) { return !cells || cells[index] == 0; }))[index] = kept;
  }

  // The rest is for the exception for equal values.

  uint64_t address_of(size_t index) const {
    const uint64_t first = access_.addresses[lane_];
    return first + (4 * (index - ((first - part_.storage.shadow_base) / 4 % kPageWords)));
  }
  unsigned bytes_at(uint64_t address) const {
    return std::min<uint64_t>(access_.addresses[lane_] + access_.size - address, 4);
  }
  uint32_t in_memory(uint64_t address, unsigned bytes) const {
    uint32_t value = 0;
    engine::read_generic(access_.warp, lane_, address, &value, bytes);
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
    if ((past ^ lane_zero_) < epochs_.block_unit)
      finder_.equal_writes_[equal_write_key(address, format_.warp_of(format_.thread_of(past)))] = {past,
                                                                                                   before};
    return is_repeat_ = true;
  }

  bool follows_equal_write(uint64_t address) {
    for (unsigned warp = 0; warp < access_.warp.block().warps().size() && !finder_.equal_writes_.empty();
         ++warp) {
      const auto found = finder_.equal_writes_.find(equal_write_key(address, warp));
      if (found == finder_.equal_writes_.end()) continue;
      const auto [record, value] = found->second;
      if (value == in_memory(address, std::popcount(record & kWordBytes)) &&
          (warp == access_.warp.index() || Pair{*this, record, lane_zero_, 0, true}.happens_before()))
        return true;
    }
    return false;
  }

  RaceFinder& finder_;
  LaunchState& launch_;
  const RecordFormat& format_;
  const Access& access_;
  const Part& part_;
  ShadowMemory& shadow_;
  const Order::View& view_;
  Epochs<Record> epochs_{};
  Record lane_zero_ = 0;
  Record agent_bits_ = 0;   // the bits that mark a record as an asynchronous agent's
  Order::Knowledge known_;  // the vector clocks' last answer, which often covers the next question
  unsigned lane_ = 0;
  bool is_repeat_ = false;
};

void RaceFinder::check(const Access& access, const Part& part) {
  if (access.site.is_strong) {
    if (access.kind != Access::Kind::Load) release(access, part);
    if (access.site.observes && !part.storage.shadow->flags.empty()) acquire(access, part);
  }
  with_vectors(block_.launch.simd, [&] { Pass(*this, access, part).run(); });
}

}  // namespace softwarp::check
