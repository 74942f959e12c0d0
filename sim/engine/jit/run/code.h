// A compiled function, with what its runner needs to know about it.
#pragma once

#include <atomic>
#include <memory>
#include <unordered_map>

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/memory/atomic.h"
#include "sim/engine/jit/plan/plan.h"
#include "sim/engine/jit/state.h"

namespace softwarp::jit {

// The part of an instruction's event that is known before it runs.
struct EventShape {
  uint8_t bytes = 0;       // of a lane; 0 for any other instruction
  bool has_steps = false;  // they are always the same
  engine::AddressSteps steps = {};
  bool has_one_base = false;
  uint8_t base_row = 0;          // 0 for none
  uint32_t waiver = kNowhere;    // its site, if it heeds that one's
  bool names_all_lanes = false;  // a collective with code of its own
};

struct Code {
  explicit Code(Plan made);

  Plan plan;
  std::vector<std::shared_ptr<void>> machine_code;
  // Quick and optimised code follow the same plan, so one can replace the other between any two runs.
  std::atomic<CompiledFunction> function = nullptr;
  std::atomic<bool> awaits_optimizing = false;
  bool has_plain_barriers = true;  // at each, the whole block waits

  // By instruction, for those that call their handlers or raise events: Ops whose registers are the scratch
  // rows.
  std::vector<engine::Op> handler_ops;
  std::vector<engine::Slot> handler_slots;
  std::vector<EventShape> shapes;  // by instruction, under an observer
  // The registers needed at each place inside a segment where the interpreter may take over.
  std::unordered_map<uint32_t, std::vector<uint32_t>> live_inside;
  std::vector<Uniformity> site_uniformities;            // of the addresses
  std::vector<std::pair<int64_t, int64_t>> site_steps;  // their lowest and highest
  std::vector<engine::AtomicUpdate> site_updates;       // for those of atomics
};

}  // namespace softwarp::jit
