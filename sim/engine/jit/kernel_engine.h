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

  // Each function has a vector version and a scalar one.
  static size_t version_of(size_t routine, bool is_scalar) { return (2 * routine) + (is_scalar ? 1 : 0); }
  size_t versions() const { return tiers_.size(); }
  size_t entry_version() const { return version_of(0, geometry_.block.count() == 1); }

  const Geometry& geometry() const { return geometry_; }
  std::unique_ptr<engine::WarpRunner> make_runner(engine::Block& block) override;
  // Null while there is none. The first call looks in the cache, and an eager Jit compiles then.
  const Code* code_of(size_t version);
  // So much more time has gone by without that code, or in its quick form, and `foreseen` further seconds
  // will.
  void add_heat(size_t version, double seconds, double foreseen);

 private:
  // Warming: it has no code or quick code, and heat may change that.
  enum class Stage : uint8_t { Unseen, Warming, Busy, Settled };

  struct Tier {
    std::atomic<Stage> stage = Stage::Unseen;
    std::once_flag seen;
    std::atomic<double> heat = 0, kept_heat = 0;  // in seconds, with those of earlier runs
    std::string heat_key;
    std::unique_ptr<Code> code;
    std::atomic<const Code*> ready = nullptr;
  };

  Version describe(size_t version) const {
    return {geometry_, static_cast<uint32_t>(version / 2), version % 2 != 0, has_generic_locals_};
  }
  void look_up(size_t version);
  void keep_heat(Tier& tier, double heat);
  // The next compilation.
  bool should_optimize(size_t version) const;
  // Compiles it, unless the cache has given an entry.
  void make_code(size_t version, std::optional<std::string> entry);

  Jit& jit_;
  std::weak_ptr<const engine::Program> program_;
  Geometry geometry_;
  bool has_generic_locals_;
  std::vector<Tier> tiers_;
};

}  // namespace softwarp::jit
