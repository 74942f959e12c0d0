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
          .waits = !barrier.has(ir::Modifier::Arrive)};
}

int32_t fuel_under(const engine::HostWatch& watch) {
  return static_cast<int32_t>(std::min<int64_t>(kFuel, watch.interval()));
}

Stop run_compiled(const Workspace& workspace, CompiledWarp& state, int32_t fuel, int64_t& budget) {
  state.fuel = fuel;
  const Stop stop = workspace.run(state);
  budget -= kCostOfCall + fuel - state.fuel;
  return stop;
}

}  // namespace

Runner::Runner(KernelEngine& engine, engine::Block& block)
    : engine_(engine),
      block_(block),
      functions_(block.launch().program->routines().size()),
      held_(block.warps().size()) {}

Runner::~Runner() {
  for (size_t routine = 0; routine < functions_.size(); ++routine) report_heat(routine, false);
}

void Runner::report_heat(size_t routine, bool goes_on) {
  Function& function = functions_[routine];
  const int64_t added = function.interpreted - std::exchange(function.reported, function.interpreted);
  if (added == 0) return;
  const double pace = std::min(kSlowestPace, function.timed_seconds / static_cast<double>(function.timed));
  const double each_block = pace * static_cast<double>(function.interpreted) / static_cast<double>(blocks_);
  const uint64_t blocks_left = goes_on ? block_.launch().grid.count() - block_.number() - 1 : 0;
  engine_.add_heat(routine, pace * static_cast<double>(added), each_block * static_cast<double>(blocks_left));
}

Workspace* Runner::workspace_of(size_t routine) {
  std::unique_ptr<Workspace>& workspace = functions_[routine].workspace;
  if (!workspace) {
    if (const Code* code = engine_.code_of(routine)) workspace = std::make_unique<Workspace>(*code, block_);
  }
  return workspace.get();
}

void Runner::start() {
  ++blocks_;
  if (!are_together_) {
    for (Warp& warp : block_.warps()) warp.start();
    std::ranges::fill(held_, Held{});
  }
  const Workspace* entry = workspace_of(0);
  are_together_ = entry && entry->code().plan.segment_plans[0].is_worth_entering;
  if (!are_together_) return;
  entry->begin_block();
  entry->start_warps();
  next_warp_ = 0;
  barrier_ = kNowhere;
}

// Runs each warp up to the next barrier. If one stops for another reason, it returns that. It works on local
// copies of members, since stores to those would queue up behind the kernel's own.
std::optional<Stop> Runner::run_round(int64_t& budget) {
  const Workspace& workspace = *functions_[0].workspace;
  const size_t count = held_.size();
  const int32_t fuel = fuel_under(block_.host_watch());
  int64_t left = budget;
  uint32_t barrier = barrier_;
  std::optional<Stop> varying;
  size_t warp = next_warp_;
  for (; warp < count; ++warp) {
    CompiledWarp& state = workspace.state(warp);
    if (state.alive == 0) continue;
    if (left <= 0) [[unlikely]] {
      block_.host_watch().look();
    }
    const Stop stop = run_compiled(workspace, state, fuel, left);
    if (stop == Stop::Done) continue;
    if (stop != Stop::Barrier || (barrier != kNowhere && barrier != state.instruction)) {
      varying = stop;
      break;
    }
    barrier = state.instruction;
  }
  budget = left;
  barrier_ = barrier;
  next_warp_ = warp;
  return varying;
}

// A barrier that all warps reach in one round needs no bookkeeping.
Runner::Together Runner::run_together(int64_t& budget) {
  while (are_together_) {
    if (budget <= 0) return Together::Running;
    const Workspace& workspace = *functions_[0].workspace;
    if (const std::optional<Stop> stop = run_round(budget)) {
      if (stop != Stop::OutOfFuel || workspace.state(next_warp_).spin_budget < 0) stop_running_together(stop);
      continue;
    }
    if (barrier_ == kNowhere) return Together::Finished;
    const engine::Arrival arrival = arrival_at(workspace.code(), barrier_);
    if (arrival.expected_threads != 0 || !arrival.waits) stop_running_together(std::nullopt);
    next_warp_ = 0;
    barrier_ = kNowhere;
  }
  return Together::No;
}

// Tells the block what has happened so far. `last` is why the warp whose turn it is has stopped.
void Runner::stop_running_together(std::optional<Stop> last) {
  are_together_ = false;
  Workspace* workspace = functions_[0].workspace.get();
  for (Warp& warp : block_.warps()) {
    warp.hand_over_call();
    held_[warp.index()] = {workspace};
  }
  for (Warp& warp : block_.warps()) {
    if (workspace->state(warp.index()).alive == 0) {
      conclude(warp, Stop::Done);
      warp.next_op();
    } else if (warp.index() < next_warp_) {
      conclude(warp, Stop::Barrier);
    } else if (warp.index() == next_warp_ && last) {
      conclude(warp, *last);
    }
  }
}

// The warp stays in compiled code if it can go on there.
void Runner::conclude(Warp& warp, Stop stop) {
  Held& held = held_[warp.index()];
  const Code& code = held.workspace->code();
  CompiledWarp& state = held.workspace->state(warp.index());
  if (stop == Stop::Barrier) return warp.wait_at(arrival_at(code, state.instruction));
  if (stop == Stop::OutOfFuel && state.spin_budget >= 0) return;
  held = {};
  if (stop == Stop::Done) return warp.take_back(state.alive, state.spin_budget);
  const Segment& segment = code.plan.segments[state.segment];
  const bool was_planned =
      segment.deoptimizes && state.instruction == code.plan.deoptimization_point(segment);
  held.pause = was_planned ? 1 : kPauseAfterFailure;
  return_lanes(code, state, warp);
}

// One turn, or up to where compiled code could take over. Or it does so at once.
std::optional<Warp::Status> Runner::interpret(Warp& warp, int64_t& budget) {
  Held& held = held_[warp.index()];
  const engine::Routine& routine = *warp.frame().routine;
  const size_t number = &routine - block_.launch().program->routines().data();
  int64_t allowed = budget;
  if (Workspace* workspace = workspace_of(number); workspace && held.pause <= 0 && warp.may_hand_over()) {
    const Plan& plan = workspace->code().plan;
    const uint32_t index = warp.next_op() - routine.ops.data();
    const uint32_t position = plan.steps[index].segment;
    if (position == kNowhere) {
      allowed = 1;
    } else if (index == plan.segments[position].begin && plan.segment_plans[position].is_worth_entering) {
      if (take_lanes(workspace->code(), warp, workspace->state(warp.index()))) {
        workspace->begin_block();
        held.workspace = workspace;
        return std::nullopt;
      }
      held.pause = kPauseAfterFailure / 8;
    } else {
      allowed = std::min<int64_t>(budget, plan.segments[position].end - index);
    }
  }
  if (held.pause > 0) allowed = std::min(budget, held.pause);

  Function& function = functions_[number];
  const bool is_timed = function.turns++ % kTurnsPerTiming == 0;
  const auto start = is_timed ? Clock::now() : Clock::time_point();
  int64_t left = allowed;
  const std::optional<Warp::Status> status = warp.take_turn(left);
  const int64_t spent = allowed - left;
  if (is_timed) {
    function.timed_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    function.timed += spent;
  }
  budget -= spent;
  held.pause -= spent;
  function.interpreted += spent;
  if (function.interpreted - function.reported >= kHeatPerReport) report_heat(number, true);
  return status;
}

Warp::Status Runner::run(Warp& warp, int64_t& budget) {
  const Held& held = held_[warp.index()];
  while (held.workspace ? warp.can_run() : warp.next_op() != nullptr) {
    if (budget <= 0) return Warp::Status::Running;
    if (held.workspace) {
      conclude(warp, run_compiled(*held.workspace, held.workspace->state(warp.index()),
                                  fuel_under(block_.host_watch()), budget));
    } else if (const auto status = interpret(warp, budget)) {
      return *status;
    }
  }
  return warp.alive() == 0 ? Warp::Status::Finished : Warp::Status::Blocked;
}

void Runner::abandon() {
  if (are_together_) stop_running_together(std::nullopt);
  for (Warp& warp : block_.warps()) {
    const Workspace* workspace = std::exchange(held_[warp.index()], {}).workspace;
    if (!workspace) continue;
    const CompiledWarp& state = workspace->state(warp.index());
    warp.add_path({&warp.frame().routine->ops[state.instruction], &warp.frame(), state.lanes,
                   warp.can_run() ? engine::Path::State::Ready : engine::Path::State::AtBarrier});
  }
}

}  // namespace softwarp::jit
