// Compares an access with the earlier ones to its words, by the rule of rule.h, and then records it.
#pragma once

#include "sim/tools/check/access.h"
#include "sim/tools/check/races/epochs.h"

namespace softwarp::check {

// For one block, and for pages that are exact.
class Judge {
 public:
  explicit Judge(BlockState& block);

  void start() {
    if (!equal_writes_.empty()) equal_writes_.clear();
  }
  void begin_access() { access_ = nullptr; }
  // `lane` is the entry's first.
  void check(const Access& access, const Storage& storage, Page& page, const Entry& entry, unsigned lane);
  // Records what the page has logged, none of which races. `thread` is one of the block's.
  void make_exact(ShadowMemory& shadow, Page& page, ThreadKey thread);

 private:
  struct Quads;
  struct Pair;
  // A write that another thread of the block has repeated. Whoever comes after either may read the word.
  struct EqualWrite {
    Record record;
    uint32_t value;
  };

  void visit(const Entry& entry);
  template <auto kTouch>
  void visit_words(const Entry& entry, unsigned first_element);
  template <auto kTouchQuads>
  unsigned visit_quads(const Entry& entry);
  void read_quads(Quads& at);
  void write_quads(Quads& at);

  void read(size_t index, Record own);
  void write(size_t index, Record own);
  void write_strongly(size_t index, Record own);
  void compare(const Records::Array& cells, size_t index, Record own, bool was_write);
  void compare_writes(size_t index, Record own);
  void compare_strong_writes(size_t index, Record own);
  void keep(std::array<Records::Array, 2>& arrays, size_t index, Record own);
  void keep_part(size_t index, Record kept);

  void judge(const Pair& pair);
  bool is_known(Record past);
  void look_for_unfenced_writes(const Entry& entry);

  uint64_t address_of(size_t index) const;
  unsigned bytes_at(uint64_t address) const;
  uint32_t in_memory(uint64_t address, unsigned bytes) const;
  uint32_t written_by(unsigned lane, uint64_t address) const;
  bool writes_same_value(Record past, uint64_t address);
  bool follows_equal_write(uint64_t address);

  BlockState& block_;
  Shard& shard_;
  const RecordFormat& format_;
  std::unordered_map<uint64_t, EqualWrite> equal_writes_;  // by word and warp

  // The rest is about the entry at hand. There is no access while a log is being recorded.
  const Access* access_ = nullptr;
  const Order::View* view_ = nullptr;
  const Storage* storage_ = nullptr;
  const Site* site_ = nullptr;
  ShadowMemory* shadow_ = nullptr;
  Records* records_ = nullptr;
  Epochs<Record> epochs_;
  Record agent_bits_ = 0;   // the bits that mark a record as an asynchronous agent's
  Order::Knowledge known_;  // the vector clocks' last answer, which often covers the next question
  Clocks::Range proxied_;   // likewise
  unsigned first_lane_ = 0, lane_ = 0;
  bool is_repeat_ = false;
};

}  // namespace softwarp::check
