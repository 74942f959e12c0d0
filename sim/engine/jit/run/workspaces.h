// A Block's workspaces, each made when its function has been compiled.
#pragma once

#include "sim/engine/jit/kernel_engine.h"
#include "sim/engine/jit/run/workspace.h"

namespace softwarp::jit {

class Workspaces {
 public:
  Workspaces(KernelEngine& engine, engine::Block& block)
      : engine_(engine), block_(block), made_(engine.versions()) {}

  KernelEngine& engine() const { return engine_; }
  // The version that suits so many lanes.
  size_t version_for(const engine::Routine& routine, LaneMask lanes) const {
    return KernelEngine::version_of(&routine - block_.launch().program->routines().data(),
                                    std::has_single_bit(lanes));
  }

  // Null while there is no code.
  Workspace* find(size_t version) {
    std::unique_ptr<Workspace>& workspace = made_[version];
    if (!workspace) [[unlikely]] {
      if (const Code* code = engine_.code_of(version)) workspace = std::make_unique<Workspace>(*code, block_);
    }
    return workspace.get();
  }

  // Vector code can run a single lane too.
  Workspace* best_for(const engine::Routine& routine, LaneMask lanes) {
    Workspace* best = find(version_for(routine, lanes));
    return best || engine_.geometry().block.count() == 1 ? best
                                                         : find(version_for(routine, engine::kAllLanes));
  }

 private:
  KernelEngine& engine_;
  engine::Block& block_;
  std::vector<std::unique_ptr<Workspace>> made_;
};

}  // namespace softwarp::jit
