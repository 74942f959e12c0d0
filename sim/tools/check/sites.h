// What the checker can tell about a kernel's memory instructions before they run.
#pragma once

#include <vector>

#include "sim/engine/program/program.h"
#include "sim/tools/check/races/records.h"

namespace softwarp::check {

struct Site {
  const engine::Op* op = nullptr;
  uint32_t number = 0;
  // Atomic, volatile or the like. Two strong accesses never race, if each is in the other's scope.
  bool is_strong = false;
  bool is_block_scoped = false;
  bool observes = false;  // it is strong, and what it reads is used
  bool releases = false;
  const ir::SharedVariable* variable = nullptr;  // the only one that its address can be meant for
};

class Sites {
 public:
  explicit Sites(const engine::Program& program);

  size_t size() const { return sites_.size(); }
  const Site& operator[](uint32_t number) const { return sites_[number]; }
  const Site& of(const engine::Op& op) const { return sites_[numbers_[op.number]]; }
  bool has_agents() const { return has_agents_; }
  bool has_block_scopes() const { return has_block_scopes_; }

 private:
  void add_routine(const ir::Kernel& kernel, const engine::Routine& routine);

  std::vector<Site> sites_;
  std::vector<uint32_t> numbers_;  // by Op
  bool has_agents_ = false, has_block_scopes_ = false;
};

Agent agent_of(ir::Opcode opcode);

}  // namespace softwarp::check
