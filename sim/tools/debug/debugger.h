// Stops launches, and steps through them. docs/reference/debugging.md has the commands.
#pragma once

#include <memory>

#include "sim/tools/debug/commands.h"

namespace softwarp::debug {

// All its launches run on one host thread, and their programs must keep their registers.
class Debugger {
 public:
  // Returns once the user has said `run`.
  explicit Debugger(std::vector<std::string> kernel_names);

  std::unique_ptr<engine::Execution> start(const engine::Launch& launch);
  // When the program ends.
  void finish();

 private:
  class Run;

  // Of a step that is under way. Without a warp, any will do.
  struct Goal {
    Resume how = Resume::Instruction;
    int64_t steps = 1;
    const engine::Warp* warp = nullptr;
    Line line = {};
    uint32_t depth = 0;
    LaneMask lanes = 0;
  };

  Commands commands_;
  SourceFiles sources_;
  std::optional<Goal> goal_;
};

}  // namespace softwarp::debug
