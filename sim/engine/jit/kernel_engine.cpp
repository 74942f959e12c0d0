#include "sim/engine/jit/kernel_engine.h"

#include "sim/engine/jit/emit/function.h"
#include "sim/engine/jit/jit.h"
#include "sim/engine/jit/run/runner.h"
#include "support/host/float_environment.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

// Of compiling a function, in seconds.
constexpr double kFixedCost = 10e-3, kQuickCostOfInstruction = 100e-6, kFullCostOfInstruction = 300e-6;
// For a shorter function the fixed cost is most of it, so a quick compilation would save little.
constexpr size_t kShortestQuick = 100;
// A function is compiled once it has taken as long as that, so a wrong bet at most doubles its time. It is
// compiled at this share already while the Jit has time to spare, and from then on its heat is remembered.
constexpr double kEarlyShare = 1.0 / 16;
// The rest of a running launch is sure to come, so it counts for more than time that is past.
constexpr double kWeightOfForeseen = 2;

// An entry of the cache is one of these, and then an object file.
constexpr char kQuick = 'q', kOptimized = 'o';

}  // namespace

KernelEngine::KernelEngine(Jit& jit, const std::shared_ptr<const engine::Program>& program,
                           const Geometry& geometry)
    : jit_(jit),
      program_(program),
      geometry_(geometry),
      has_generic_locals_(makes_generic_locals(program->kernel())),
      tiers_(version_of(program->routines().size(), false)) {}

std::unique_ptr<engine::WarpRunner> KernelEngine::make_runner(engine::Block& block) {
  return std::make_unique<Runner>(*this, block);
}

const Code* KernelEngine::code_of(size_t version) {
  Tier& tier = tiers_[version];
  if (tier.stage == Stage::Unseen) std::call_once(tier.seen, [&] { look_up(version); });
  return tier.ready;
}

void KernelEngine::look_up(size_t version) {
  Tier& tier = tiers_[version];
  const std::string key = fingerprint(*program_.lock(), describe(version));
  tier.heat_key = text("heat {:x}", std::hash<std::string>{}(key));
  tier.heat = tier.kept_heat = parse_real(jit_.cache().find(tier.heat_key).value_or("")).value_or(0);
  std::optional<std::string> entry = jit_.cache().find(key);
  if (entry && jit_.optimizing() != Optimizing::WhenHot &&
      entry->starts_with(kOptimized) != should_optimize(version))
    entry.reset();
  if (entry || jit_.is_eager()) {
    make_code(version, std::move(entry));
  } else {
    tier.stage = Stage::Warming;
  }
  add_heat(version, 0, 0);
}

// A process may end at any time, so this does not wait for that.
void KernelEngine::keep_heat(Tier& tier, double heat) {
  if (double kept = tier.kept_heat; heat >= 1.5 * kept && tier.kept_heat.compare_exchange_strong(kept, heat))
    jit_.cache().keep(tier.heat_key, text("{}", heat));
}

bool KernelEngine::should_optimize(size_t version) const {
  if (jit_.optimizing() != Optimizing::WhenHot) return jit_.optimizing() == Optimizing::Always;
  return tiers_[version].ready ||
         program_.lock()->routines()[describe(version).routine].ops.size() < kShortestQuick;
}

void KernelEngine::add_heat(size_t version, double seconds, double foreseen) {
  Tier& tier = tiers_[version];
  Stage stage = tier.stage;
  if (stage != Stage::Warming) return;
  const std::shared_ptr<const engine::Program> program = program_.lock();
  const auto length = static_cast<double>(program->routines()[describe(version).routine].ops.size());
  const double price =
      kFixedCost + (length * (should_optimize(version) ? kFullCostOfInstruction : kQuickCostOfInstruction));
  const double past = tier.heat += seconds;
  const double heat = past + (kWeightOfForeseen * foreseen);
  if (heat < kEarlyShare * price) return;
  if (heat < price && !jit_.spend_spare_time(price)) {
    if (past >= kEarlyShare * price) keep_heat(tier, past);
    return;
  }
  if (!tier.stage.compare_exchange_strong(stage, Stage::Busy)) return;
  keep_heat(tier, heat);
  jit_.do_in_background(
      [self = shared_from_this(), program, version] { self->make_code(version, std::nullopt); });
}

// Whatever goes wrong, the interpreter still gives the right results.
void KernelEngine::make_code(size_t version, std::optional<std::string> entry) {
  const DefaultFloatEnvironment float_environment;  // LLVM folds constants on the host
  const std::shared_ptr<const engine::Program> program = program_.lock();
  const Version described = describe(version);
  Tier& tier = tiers_[version];
  bool goes_on = false;
  try {
    if (!tier.code) {
      tier.code = std::make_unique<Code>(Plan(*program, described));
      for (SegmentPlan& segment : tier.code->plan.segment_plans) segment.is_worth_entering |= jit_.is_eager();
    }
    const Plan& plan = tier.code->plan;
    if (!plan.is_entry() || std::ranges::any_of(plan.segment_plans, &SegmentPlan::is_worth_entering)) {
      if (!entry) {
        const bool optimizes = should_optimize(version);
        entry = (optimizes ? kOptimized : kQuick) + jit_.backend().compile(emit_function(plan), optimizes);
        jit_.cache().keep(fingerprint(*program, described), *entry);
      }
      jit_.backend().load(std::string_view(*entry).substr(1), *tier.code);
      goes_on = entry->starts_with(kQuick) && jit_.optimizing() == Optimizing::WhenHot;
      tier.code->awaits_optimizing = goes_on;
      tier.ready = tier.code.get();
    }
  } catch (const std::exception& error) {
    if (jit_.is_eager()) {
      tell_user(text("{} could not be compiled, and is interpreted: {}",
                     demangle(program->routines()[described.routine].function->name), error.what()));
    }
  }
  if (!tier.ready) tier.code.reset();
  tier.stage = goes_on ? Stage::Warming : Stage::Settled;
}

}  // namespace softwarp::jit
