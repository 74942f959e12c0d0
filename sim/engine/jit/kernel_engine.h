// The compiled code of one kernel for one block size, and the decision when to make it.
#pragma once

#include <atomic>
#include <mutex>

#include "sim/engine/grid/compiled_tier.h"
#include "sim/engine/jit/run/code.h"

namespace softwarp::jit {

class Jit;

class KernelEngine final : public engine::CompiledTier, public std::enable_shared_from_this<KernelEngine> {
 public:
  KernelEngine(Jit& jit, const std::shared_ptr<const engine::Program>& program, const Geometry& geometry);

  const Geometry& geometry() const { return geometry_; }
  std::unique_ptr<engine::WarpRunner> make_runner(engine::Block& block) override;
  // Null while there is none. An eager Jit makes it now.
  const Code* code_of(size_t routine);
  // The interpreter has spent so much more time in it, and expects to spend `foreseen` further seconds.
  void add_heat(size_t routine, double seconds, double foreseen);

 private:
  // Looking in the cache is much cheaper than compiling, so it comes sooner.
  enum class Stage : uint8_t { Cold, NotInCache, Busy, Ready, Hopeless };

  struct Tier {
    std::atomic<Stage> stage = Stage::Cold;
    std::atomic<double> heat = 0;
    std::once_flag made_eagerly;
    std::unique_ptr<Code> code;
    std::string module;
    size_t module_lines = 0;
  };

  // Each gives the next stage.
  Stage look_up(Tier& tier, size_t routine) const;
  Stage compile(Tier& tier) const;
  void advance(size_t routine, Stage from);

  Jit& jit_;
  std::weak_ptr<const engine::Program> program_;
  Geometry geometry_;
  std::vector<Tier> tiers_;  // by routine
};

}  // namespace softwarp::jit
