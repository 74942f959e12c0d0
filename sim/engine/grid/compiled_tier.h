// Where a faster way to run warps plugs in.
#pragma once

#include <memory>

#include "sim/engine/warp/warp.h"

namespace softwarp::engine {

// Stands between one Block and its warps.
class WarpRunner {
 public:
  enum class Together : uint8_t { No, Running, Finished };

  virtual ~WarpRunner() = default;
  // In place of each warp's `start`.
  virtual void start() = 0;
  // Runs the whole block by itself, for as long as it can. After No, the block gives the turns.
  virtual Together run_together(int64_t& budget) = 0;
  // In place of the warp's `run`.
  virtual Warp::Status run(Warp& warp, int64_t& budget) = 0;
  // Whether the warp's state is with the runner, and not in the warp.
  virtual bool holds(const Warp& warp) const = 0;
  // The launch ends in a fault, whose message needs the warps to know where they are.
  virtual void abandon() = 0;
};

class CompiledTier {
 public:
  virtual ~CompiledTier() = default;
  virtual std::unique_ptr<WarpRunner> make_runner(Block& block) = 0;
};

}  // namespace softwarp::engine
