#include "sim/engine/jit/run/call_chain.h"

#include <cstring>

#include "sim/engine/interpreter/control/calls.h"
#include "sim/engine/jit/run/handover.h"

namespace softwarp::jit {
namespace {

constexpr int32_t kFuelOfCall = 32;
// In seconds: to the interpreter for a callee that has no code, and back.
constexpr double kCostOfHandovers = 1e-6;

void pass_on_counts(const CompiledWarp& from, CompiledWarp& to) {
  to.alive = from.alive;
  to.spin_budget = from.spin_budget;
}

}  // namespace

Stop CallChain::follow_calls(Workspaces& workspaces, engine::Warp& warp, Stop stop, int32_t& fuel) {
  for (;; stop = top_.workspace->run(state(), state(), fuel)) {
    if (stop == Stop::Done && depth() != 0) {
      leave(warp);
      continue;
    }
    if (stop != Stop::Call) return stop;
    if (!enter(workspaces, warp)) return Stop::Deoptimize;
    fuel -= kFuelOfCall;
    if (fuel < 0) return Stop::OutOfFuel;
  }
}

bool CallChain::enter(Workspaces& workspaces, engine::Warp& warp) {
  const CompiledWarp& caller = state();
  if (std::exchange(last_address_, caller.callee) != caller.callee)
    last_callee_ = warp.block().launch().program->routine_at(caller.callee);
  const engine::Routine* callee = last_callee_;
  if (!callee || callee->ops.empty()) return false;
  const Workspace* workspace = workspaces.best_for(*callee, caller.lanes);
  if (!workspace) {
    workspaces.engine().add_heat(workspaces.version_for(*callee, caller.lanes), kCostOfHandovers, 0);
    return false;
  }
  warp.switch_frame(
      engine::enter_call(warp, &code().plan.decoded->ops[caller.instruction], *callee, caller.lanes));

  const Plan& plan = workspace->code().plan;
  if (states_.size() == depth()) states_.emplace_back();
  engine::RowBuffer& storage = states_[depth()];
  if (storage.size() < plan.state_size) storage = engine::RowBuffer(plan.state_size);
  if (plan.header_size > sizeof(CompiledWarp))
    std::memset(storage.data() + sizeof(CompiledWarp), 0, plan.header_size - sizeof(CompiledWarp));
  callers_.push_back(std::exchange(top_, {workspace, reinterpret_cast<CompiledWarp*>(storage.data())}));
  workspace->begin_block();
  workspace->start(state(), warp, caller.lanes);
  pass_on_counts(caller, state());
  return true;
}

void CallChain::pop(engine::Warp& warp) {
  pass_on_counts(state(), *callers_.back().state);
  top_ = callers_.back();
  callers_.pop_back();
  warp.switch_frame(*warp.frame().caller);
}

void CallChain::leave(engine::Warp& warp) {
  const LaneMask returned = state().returned;
  warp.frame().lanes = returned;  // the others have exited
  engine::leave_call(warp, warp.frame(), returned);
  pop(warp);
  CompiledWarp& caller = state();
  caller.segment = code().plan.entry_after_call(caller.segment);
  caller.lanes = returned;
  caller.local_memory = warp.local_memory().at(0, 0);
}

void CallChain::end(engine::Warp& warp, Stop stop) {
  warp.take_back(state().alive, state().spin_budget);
  return_lanes(code(), state(), warp, stop);
  while (depth() != 0) {
    pop(warp);
    return_lanes(code(), state(), warp, Stop::Call);
  }
  top_ = {};
}

}  // namespace softwarp::jit
