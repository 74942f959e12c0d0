#include "sim/engine/jit/run/runner.h"

#include <chrono>

#include "sim/engine/jit/run/handover.h"

namespace softwarp::jit {
namespace {

using engine::Warp;
using Clock = std::chrono::steady_clock;

// Reading the clock takes as long as a short turn. A prime does not keep in step with a kernel's turns.
constexpr uint32_t kTurnsPerTiming = 61;
// In seconds an instruction. Anything slower is a page fault or another process, which compiling does not
// help.
constexpr double kSlowestPace = 60e-9;

constexpr double kPaceOfVectorCode = 2e-9;

// All in instructions.
constexpr int32_t kFuel = 1 << 16;
constexpr int64_t kCostOfCall = 16;
constexpr int64_t kHeatPerReport = 1 << 15;
// Long enough that moving the registers back and forth costs little, if that goes on failing.
constexpr int64_t kPauseAfterFailure = 512;

engine::Arrival arrival_at(const Code& code, uint32_t instruction) {
  const ir::Instruction& barrier = code.plan.function().code[instruction];
  return {.barrier = static_cast<uint32_t>(barrier.sources[0].value),
          .expected_threads = static_cast<uint32_t>(barrier.sources[1].value),
          .waits = !barrier.has(ir::Modifier::Arrive),
          .op = &code.plan.decoded->ops[instruction]};
}

int32_t fuel_under(const engine::HostWatch& watch) {
  return static_cast<int32_t>(std::min<int64_t>(kFuel, watch.interval()));
}

}  // namespace

Runner::Runner(KernelEngine& engine, engine::Block& block)
    : workspaces_(engine, block), block_(block), heat_(engine.versions()), held_(block.warps().size()) {}

Runner::~Runner() {
  for (size_t version = 0; version < heat_.size(); ++version) report_heat(version, false);
}

void Runner::report_heat(size_t version, bool goes_on) {
  Heat& heat = heat_[version];
  const int64_t added = heat.interpreted - std::exchange(heat.reported, heat.interpreted);
  if (added == 0) return;
  const double pace = std::min(kSlowestPace, heat.timed_seconds / static_cast<double>(heat.timed));
  const double each_block = pace * static_cast<double>(heat.interpreted) / static_cast<double>(blocks_);
  const uint64_t blocks_left = goes_on ? block_.launch().grid.count() - block_.number() - 1 : 0;
  workspaces_.engine().add_heat(version, pace * static_cast<double>(added),
                                each_block * static_cast<double>(blocks_left));
}

void Runner::start() {
  ++blocks_;
  next_warp_ = 0;
  barrier_ = kNowhere;
  if (together_) {
    together_->begin_block();
    return together_->restart_warps();
  }
  for (Warp& warp : block_.warps()) warp.start();
  for (Held& held : held_) held.pause = 0;
  const Workspace* entry =
      workspaces_.best_for(block_.launch().program->entry(), block_.warps()[0].present());
  if (!entry || !entry->code().plan.segment_plans[0].is_worth_entering) return;
  // In a cluster, an observer has to see each warp finish.
  if (engine::Observer* observer = block_.observer();
      observer && (block_.launch().cluster.count() != 1 || !observer->lets_go(block_.warps()[0], {})))
    return;
  together_ = entry;
  entry->begin_block();
  entry->start_warps();
  for (size_t warp = 0; warp < held_.size(); ++warp) held_[warp].calls.begin(*entry, warp);
}

// After it ran out of fuel. A lane that is alone for so long should move to scalar code.
bool Runner::may_go_on(const CallChain& calls) {
  const Plan& plan = calls.code().plan;
  const CompiledWarp& state = calls.state();
  if (state.spin_budget < 0) return false;
  if (plan.is_scalar || !std::has_single_bit(state.lanes)) return true;
  const size_t scalar = KernelEngine::version_of(plan.routine, true);
  workspaces_.engine().add_heat(scalar, kPaceOfVectorCode * fuel_under(block_.host_watch()), 0);
  return !workspaces_.find(scalar);
}

// Runs each warp up to the next barrier. If one stops for another reason, it returns that.
std::optional<Stop> Runner::run_round(int64_t& budget) {
  CompiledBlock& shared = together_->shared();
  for (const size_t count = held_.size(); next_warp_ < count; ++next_warp_) {
    if (budget <= 0) [[unlikely]] {
      block_.host_watch().look();
    }
    const size_t first = stopped_warp_ = next_warp_;
    const int32_t given = fuel_under(block_.host_watch());
    int32_t fuel = given;
    Stop stop = Stop::Done;
    if (held_[first].calls.depth() != 0) {
      stop = held_[first].calls.run(workspaces_, block_.warps()[first], fuel);
    } else {
      // While the host's memory runs low, it is looked at after each warp.
      shared.barrier = barrier_;
      const bool runs_all = given == kFuel;
      stop = together_->run(together_->state(first), together_->state(runs_all ? count - 1 : first), fuel,
                            runs_all && together_->code().has_plain_barriers && !block_.observer());
      barrier_ = shared.barrier;
      next_warp_ = shared.leader->index;
      stopped_warp_ = shared.warp->index;
      if (stop == Stop::Call)
        stop = held_[next_warp_].calls.follow_calls(workspaces_, block_.warps()[next_warp_], stop, fuel);
    }
    budget -= (kCostOfCall * static_cast<int64_t>(std::max(next_warp_, first) + 1 - first)) + given - fuel;
    if (stop == Stop::Done) continue;
    const CallChain& calls = held_[next_warp_].calls;
    if (stop != Stop::Barrier || calls.depth() != 0 ||
        (barrier_ != kNowhere && barrier_ != calls.state().instruction))
      return stop;
    barrier_ = calls.state().instruction;
  }
  return std::nullopt;
}

// A barrier that all warps reach in one round needs no bookkeeping. An observer wants to know who is missing.
bool Runner::passes_barrier_unaided() {
  const engine::Arrival arrival = arrival_at(held_[0].calls.code(), barrier_);
  if (arrival.expected_threads != 0 || !arrival.waits) return false;
  engine::Observer* observer = block_.observer();
  if (!observer) return true;
  for (const Warp& warp : block_.warps()) {
    if (together_->state(warp.index()).alive != warp.present()) return false;
  }
  observer->on_whole_barrier();
  return true;
}

Runner::Together Runner::run_together(int64_t& budget) {
  while (together_) {
    if (budget <= 0) return Together::Running;
    if (const std::optional<Stop> stop = workspaces_.heating([&] { return run_round(budget); })) {
      if (stop != Stop::OutOfFuel || !may_go_on(held_[stopped_warp_].calls)) stop_running_together(stop);
      continue;
    }
    if (barrier_ == kNowhere) {
      if (!block_.become_next()) return Together::Finished;
      start();
      continue;
    }
    if (!passes_barrier_unaided()) stop_running_together(std::nullopt);
    next_warp_ = 0;
    barrier_ = kNowhere;
  }
  return Together::No;
}

// Tells the block what has happened so far. `last` is why the warp that ran last has stopped.
void Runner::stop_running_together(std::optional<Stop> last) {
  together_ = nullptr;
  for (Warp& warp : block_.warps()) {
    warp.hand_over_turn();
    warp.note_alive(held_[warp.index()].calls.state().alive);
  }
  for (Warp& warp : block_.warps()) {
    if (held_[warp.index()].calls.state().alive == 0) {
      conclude(warp, Stop::Done);
      warp.next_op();
    } else if (warp.index() < next_warp_) {
      conclude(warp, Stop::Barrier);
    } else if (warp.index() == stopped_warp_ && last) {
      conclude(warp, *last);
    }
  }
}

// The warp stays in compiled code if it can go on there.
void Runner::conclude(Warp& warp, Stop stop) {
  Held& held = held_[warp.index()];
  const Code& code = held.calls.code();
  const CompiledWarp& state = held.calls.state();
  warp.note_alive(state.alive);
  if (stop == Stop::Barrier) return warp.wait_at(arrival_at(code, state.instruction));
  if (stop == Stop::OutOfFuel && may_go_on(held.calls)) return;
  held.pause = state.spin_budget < 0 ? kPauseAfterFailure : 0;
  if (stop == Stop::Deoptimize) {
    const Segment& segment = code.plan.segments[state.segment];
    const bool was_planned = (segment.deoptimizes || code.plan.ends_in_call(state.segment)) &&
                             state.instruction == code.plan.deoptimization_point(segment);
    held.pause = was_planned ? 1 : kPauseAfterFailure;
  }
  held.calls.end(warp, stop);
}

// Otherwise it limits the interpreter's turn to where compiled code could take over.
bool Runner::try_entering(Warp& warp, int64_t& allowed) {
  Held& held = held_[warp.index()];
  const engine::Routine& routine = *warp.frame().routine;
  const Workspace* workspace = workspaces_.best_for(routine, warp.active());
  if (!workspace || held.pause > 0 || !warp.may_hand_over()) return false;
  const Plan& plan = workspace->code().plan;
  const uint32_t index = warp.next_op() - routine.ops.data();
  const uint32_t position = plan.steps[index].segment;
  if (position == kNowhere) {
    allowed = 1;
  } else if (index != plan.segments[position].begin || !plan.segment_plans[position].is_worth_entering) {
    allowed = std::min<int64_t>(allowed, plan.segments[position].end - index);
  } else if ((!warp.observer() || warp.observer()->lets_go(warp, plan.segment_plans[position].live)) &&
             take_lanes(*workspace, warp)) {
    workspace->begin_block();
    held.calls.begin(*workspace, warp.index());
    return true;
  } else {
    held.pause = kPauseAfterFailure / 8;
  }
  return false;
}

std::optional<Warp::Status> Runner::interpret(Warp& warp, int64_t& budget) {
  int64_t allowed = budget;
  if (try_entering(warp, allowed)) return std::nullopt;
  Held& held = held_[warp.index()];
  if (warp.observer()) workspaces_.revoke_waivers();
  if (held.pause > 0) allowed = std::min(budget, held.pause);

  const size_t version = workspaces_.version_for(*warp.frame().routine, warp.active());
  Heat& heat = heat_[version];
  const bool is_timed = heat.turns++ % kTurnsPerTiming == 0;
  const auto start = is_timed ? Clock::now() : Clock::time_point();
  int64_t left = allowed;
  const std::optional<Warp::Status> status = warp.take_turn(left);
  const int64_t spent = allowed - left;
  if (is_timed) {
    heat.timed_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    heat.timed += spent;
  }
  budget -= spent;
  held.pause -= spent;
  heat.interpreted += spent;
  if (heat.interpreted - heat.reported >= kHeatPerReport) report_heat(version, true);
  return status;
}

Warp::Status Runner::run(Warp& warp, int64_t& budget) {
  CallChain& calls = held_[warp.index()].calls;
  while (calls.is_empty() ? warp.next_op() != nullptr : warp.can_run()) {
    if (budget <= 0) return Warp::Status::Running;
    if (!calls.is_empty()) {
      int32_t fuel = fuel_under(block_.host_watch());
      budget -= kCostOfCall + fuel;
      const Stop stop = workspaces_.heating([&] { return calls.run(workspaces_, warp, fuel); });
      budget += fuel;
      conclude(warp, stop);
    } else if (const auto status = interpret(warp, budget)) {
      return *status;
    }
  }
  return warp.alive() == 0 ? Warp::Status::Finished : Warp::Status::Blocked;
}

void Runner::abandon() {
  if (together_) stop_running_together(std::nullopt);
  for (Warp& warp : block_.warps()) {
    const CallChain calls = std::exchange(held_[warp.index()].calls, {});
    if (calls.is_empty()) continue;
    warp.add_path({&warp.frame().routine->ops[calls.state().instruction], &warp.frame(), calls.state().lanes,
                   warp.can_run() ? engine::Path::State::Ready : engine::Path::State::AtBarrier});
  }
}

}  // namespace softwarp::jit
