// Turns what one launch does wrong into defects, and folds its repeats cheaply.
#pragma once

#include <functional>
#include <map>

#include "sim/engine/grid/block.h"
#include "sim/tools/check/memory/allocations.h"
#include "support/source_files.h"

namespace softwarp::check {

struct Actor {
  uint64_t block;
  unsigned warp, lane;

  static Actor in(const engine::Warp& warp, unsigned lane) {
    return {warp.block().number(), warp.index(), lane};
  }
};

// What the reports of all launches, and those about the host, have in common.
class FindingLog {
 public:
  using Sink = std::function<void(const Defect&)>;
  explicit FindingLog(Sink sink) : sink_(std::move(sink)) {}

  void add(const Defect& defect) const { sink_(defect); }
  std::string source_line(const std::string& file, uint32_t line);
  Defect::Event host_event(const HostCall& call, std::string action);
  // Says which memory it is, and where that came from and went.
  void attach(Defect& defect, const TrackedAllocation& region);

 private:
  Sink sink_;
  SourceFiles sources_;
  HostLines host_lines_;
};

class Reporter {
 public:
  Reporter(const engine::Launch& launch, FindingLog& log) : launch_(launch), log_(log) {}

  // `describe(defect)` fills in the first of this kind at these instructions.
  template <class Describe>
  void add(Defect::Kind kind, const engine::Op& op, const engine::Op* other, Describe describe) {
    const auto [entry, is_new] = counts_.try_emplace({kind, &op, other});
    if (!is_new) {
      ++entry->second.count;
      return;
    }
    entry->second.kind = kind;
    describe(entry->second);
    announce(entry->second);
  }
  // One that no instruction is to blame for.
  void add_failure(Defect::Kind kind, const std::string& message) const {
    log_.add({.kind = kind, .message = message});
  }
  // Hands over how often each has happened since.
  void flush();

  Defect::Event event(const engine::Op& op, Actor actor, std::string action);
  // For a generic address: "offset 16 of shared memory", or in the teaching ISA's words.
  std::string describe_address(uint64_t address) const;
  void attach(Defect& defect, const TrackedAllocation& region) { log_.attach(defect, region); }
  void attach_shared(Defect& defect, uint64_t offset, const ir::SharedVariable* variable = nullptr) const;
  // In words for the teaching ISA.
  std::string amount(uint64_t bytes) const;

 private:
  void announce(Defect& defect);

  const engine::Launch& launch_;
  FindingLog& log_;
  std::map<std::tuple<Defect::Kind, const engine::Op*, const engine::Op*>, Defect> counts_;
};

// "read", "atomic", "asynchronous write" and so on.
std::string describe_access(const ir::Instruction& instruction, bool writes);
// The bytes of a variable, or of all that a block has.
memory::Range shared_bounds(const engine::Launch& launch, const ir::SharedVariable* variable);

}  // namespace softwarp::check
