#include "sim/engine/jit/kernel_engine.h"

#include "sim/engine/jit/emit/function.h"
#include "sim/engine/jit/jit.h"
#include "sim/engine/jit/run/runner.h"
#include "support/host/float_environment.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

// In seconds: once, and for each line.
struct Cost {
  double fixed, each;
};
constexpr Cost kLookingUp{6e-3, 50e-6};   // of the function
constexpr Cost kCompiling{15e-3, 50e-6};  // of its module
// A function is compiled once the time spent in it is this many times the cost of compiling it, so a wrong
// bet adds little. It is compiled sooner while the Jit has time to spare.
constexpr double kHeatPerCost = 8;
// The rest of a running launch is sure to come, so it counts for more than time that is past.
constexpr double kWeightOfForeseen = 4;

}  // namespace

KernelEngine::KernelEngine(Jit& jit, const std::shared_ptr<const engine::Program>& program,
                           const Geometry& geometry)
    : jit_(jit), program_(program), geometry_(geometry), tiers_(program->routines().size()) {}

std::unique_ptr<engine::WarpRunner> KernelEngine::make_runner(engine::Block& block) {
  return std::make_unique<Runner>(*this, block);
}

const Code* KernelEngine::code_of(size_t routine) {
  Tier& tier = tiers_[routine];
  if (jit_.is_eager() && tier.stage != Stage::Ready) {
    std::call_once(tier.made_eagerly, [&] {
      advance(routine, Stage::Cold);
      if (tier.stage == Stage::NotInCache) advance(routine, Stage::NotInCache);
    });
  }
  return tier.stage == Stage::Ready ? tier.code.get() : nullptr;
}

void KernelEngine::add_heat(size_t routine, double seconds, double foreseen) {
  Tier& tier = tiers_[routine];
  Stage stage = tier.stage;
  if (stage != Stage::Cold && stage != Stage::NotInCache) return;
  const std::shared_ptr<const engine::Program> program = program_.lock();
  const Cost cost = stage == Stage::Cold ? kLookingUp : kCompiling;
  const auto length =
      static_cast<double>(stage == Stage::Cold ? program->routines()[routine].ops.size() : tier.module_lines);
  const double price = cost.fixed + (cost.each * length);
  const double heat = (tier.heat += seconds) + (kWeightOfForeseen * foreseen);
  const bool is_due = heat >= kHeatPerCost * price || (heat >= price && jit_.spend_spare_time(price));
  if (!is_due || !tier.stage.compare_exchange_strong(stage, Stage::Busy)) return;
  jit_.do_in_background(
      [self = shared_from_this(), program, routine, stage] { self->advance(routine, stage); });
}

// Whatever goes wrong, the interpreter still gives the right results.
void KernelEngine::advance(size_t routine, Stage from) {
  const DefaultFloatEnvironment float_environment;  // LLVM folds constants on the host
  Tier& tier = tiers_[routine];
  Stage next = Stage::Hopeless;
  try {
    next = from == Stage::Cold ? look_up(tier, routine) : compile(tier);
  } catch (const std::exception& error) {
    if (jit_.is_eager()) {
      tell_user(text("{} could not be compiled, and is interpreted: {}",
                     demangle(program_.lock()->routines()[routine].function->name), error.what()));
    }
  }
  if (next != Stage::NotInCache) std::string().swap(tier.module);
  if (next == Stage::Hopeless) tier.code.reset();
  tier.stage = next;
}

KernelEngine::Stage KernelEngine::look_up(Tier& tier, size_t routine) const {
  const std::shared_ptr<const engine::Program> program = program_.lock();
  tier.code = std::make_unique<Code>(Plan(program->kernel(), program->routines()[routine], geometry_));
  if (jit_.is_eager()) {
    for (SegmentPlan& segment : tier.code->plan.segment_plans) segment.is_worth_entering = true;
  }
  if (std::ranges::none_of(tier.code->plan.segment_plans, &SegmentPlan::is_worth_entering))
    return Stage::Hopeless;
  tier.module = emit_function(tier.code->plan, jit_.simd());
  tier.module_lines = std::ranges::count(tier.module, '\n');
  const std::optional<std::string> object = jit_.cache().find(tier.module);
  if (!object) return Stage::NotInCache;
  jit_.backend().load(*object, *tier.code);
  return Stage::Ready;
}

KernelEngine::Stage KernelEngine::compile(Tier& tier) const {
  const std::string object = jit_.backend().compile(tier.module);
  jit_.backend().load(object, *tier.code);
  jit_.cache().keep(tier.module, object);
  return Stage::Ready;
}

}  // namespace softwarp::jit
