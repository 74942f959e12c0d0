// The calls in which a warp runs compiled code, from the one where it entered that code on. Each has a frame
// of the interpreter's, but keeps its registers in spill slots.
#pragma once

#include "sim/engine/jit/run/workspaces.h"

namespace softwarp::jit {

class CallChain {
 public:
  bool is_empty() const { return !top_.workspace; }
  size_t depth() const { return callers_.size(); }
  // Of the innermost call.
  const Code& code() const { return top_.workspace->code(); }
  CompiledWarp& state() const { return *top_.state; }

  // The workspace has the warp's state.
  void begin(const Workspace& workspace, size_t warp) { top_ = {&workspace, &workspace.state(warp)}; }
  // Until the outermost call is done or any stops for a reason other than a call. Throws Fault.
  Stop run(Workspaces& workspaces, engine::Warp& warp, int32_t& fuel) {
    return follow_calls(workspaces, warp, top_.workspace->run(state(), state(), fuel), fuel);
  }
  // The same, for code that has run and stopped.
  Stop follow_calls(Workspaces& workspaces, engine::Warp& warp, Stop stop, int32_t& fuel);
  // Gives the warp back to the interpreter.
  void end(engine::Warp& warp, Stop stop);

 private:
  struct Call {
    const Workspace* workspace = nullptr;
    CompiledWarp* state = nullptr;
  };

  bool enter(Workspaces& workspaces, engine::Warp& warp);
  void leave(engine::Warp& warp);
  void pop(engine::Warp& warp);

  Call top_;
  std::vector<Call> callers_;
  std::vector<engine::RowBuffer> states_;  // of the callees, by depth
  uint64_t last_address_ = 0;
  const engine::Routine* last_callee_ = nullptr;
};

}  // namespace softwarp::jit
