#include "sim/tools/debug/debugger.h"

#include "sim/engine/events/traffic.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::debug {

using engine::Op;
using engine::Warp;

// The engine calls it before each instruction, and a stop is a prompt inside that call.
class Debugger::Run final : public engine::Execution, engine::Tool {
 public:
  Run(Debugger& debugger, const engine::Launch& launch)
      : Execution(launch),
        commands_(debugger.commands_),
        stops_(commands_.stops()),
        goal_(debugger.goal_),
        grid_(launch, 1, this),
        scene_(launch, grid_, debugger.sources_) {}

  ~Run() override {
    for (const engine::Block* block : blocks_) forget(*block);
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  unsigned parallelism() const override { return 1; }
  uint64_t finished_blocks() const override { return grid_.finished_blocks(); }

 private:
  class Hook final : public engine::Observer {
   public:
    explicit Hook(Run& run) : Observer(true), run_(run) {}
    void on_start(engine::Block& block) override { run_.start(block); }
    void on_instruction(const Warp& warp, const Op& op, LaneMask active) override {
      run_.before(warp, op, active);
    }
    void on_fault(const Warp& warp, const Op& op, unsigned lane, engine::Fault::Kind /*kind*/,
                  std::string_view cause) override {
      run_.stop_at_fault(warp, op, lane, cause);
    }

   private:
    Run& run_;
  };

  // The latest instruction, which is to blame if a watched value changes.
  struct Latest {
    const Op* op = nullptr;
    LaneMask lanes = 0;
  };

  std::unique_ptr<engine::Observer> make_observer() override { return std::make_unique<Hook>(*this); }
  bool wants_single_clusters() const override { return true; }
  Progress advance() override { return grid_.advance(); }

  void start(engine::Block& block) {
    if (!blocks_.insert(&block).second) forget(block);
    scene_.note_start(block);
  }

  // The block has finished, and its storage may serve another.
  void forget(const engine::Block& block) {
    if (goal_ && goal_->warp && &goal_->warp->block() == &block) lose_goal();
    std::erase_if(passed_, [&](const auto& entry) { return &entry.first->block() == &block; });
    stops_.version += std::erase_if(stops_.entries, [&](const auto& entry) {
      const bool goes = entry.second.watchpoint && entry.second.watchpoint->block() == &block;
      if (goes && !commands_.has_ended())
        say(text("Watchpoint {} is deleted, since its block has finished", entry.first));
      return goes;
    });
  }

  void lose_goal() {
    say("The warp has finished");
    goal_ = Goal{};
  }

  void find_places() {
    version_ = stops_.version;
    at_op_.clear();
    watched_.clear();
    for (auto& [number, entry] : stops_.entries) {
      if (entry.watchpoint) watched_.emplace_back(number, &*entry.watchpoint);
      if (!entry.breakpoint) continue;
      for (const Op* op : entry.breakpoint->find_in(scene_)) {
        at_op_.emplace(op, std::pair(number, &*entry.breakpoint));
        entry.has_found_place = true;
      }
    }
  }

  void before(const Warp& warp, const Op& op, LaneMask active) {
    if (commands_.has_ended()) return;
    if (!is_stepping_aside_ && should_stop(warp, op, active)) {
      scene_.interrupt(warp, op);
      converse();
    }
    if (version_ != stops_.version) find_places();
    if (watched_.empty()) return;
    latest_ = {&op, engine::guarded_lanes(warp, op, active)};
    for (const auto& [number, watchpoint] : watched_) {
      if (const LaneMask lanes = watchpoint->touched_by(warp, op, latest_.lanes)) latest_.lanes = lanes;
    }
  }

  // If so, it has said why, and moved the focus there.
  bool should_stop(const Warp& warp, const Op& op, LaneMask active) {
    if (version_ != stops_.version) find_places();
    if (goal_ && goal_->warp && goal_->warp->alive() == 0) lose_goal();
    if (has_changed_value(warp, op, active)) return true;
    if (op.instruction->implicit) return false;
    if (const auto shown = passed_.find(&warp); shown != passed_.end()) {
      const bool is_same = shown->second == &op;
      passed_.erase(shown);
      if (is_same) return false;
    }
    if (Interruptible::take_request()) return announce("Interrupted, ", warp, op, active);
    if ((!goal_ || !goal_->warp || goal_->warp == &warp) && hits_breakpoint(warp, op, active)) return true;
    return goal_ && reaches(*goal_, warp, op, active) && announce("", warp, op, active);
  }

  bool has_changed_value(const Warp& warp, const Op& op, LaneMask active) {
    std::string news;
    for (const auto& [number, watchpoint] : watched_) {
      const std::optional<std::string> change = watchpoint->update(warp);
      if (!change || !latest_.op) continue;  // between launches, it was the host
      ++stops_.entries.at(number).hits;
      news += text("Watchpoint {}: {}\nChanged by lanes {} at {}\n", number, *change,
                   describe_lanes(latest_.lanes), scene_.place_of(*latest_.op));
    }
    return !news.empty() &&
           announce(news, warp, op, (latest_.lanes & active) != 0 ? latest_.lanes & active : active);
  }

  // One at a kernel's name stops only the launch's first warp.
  bool hits_breakpoint(const Warp& warp, const Op& op, LaneMask active) {
    for (auto [entry, end] = at_op_.equal_range(&op); entry != end; ++entry) {
      const auto [number, breakpoint] = entry->second;
      if (spent_.contains(number)) continue;
      LaneMask lanes = active;
      try {
        lanes =
            breakpoint->select({warp, warp.frame(), active, static_cast<unsigned>(std::countr_zero(active))});
      } catch (const InputError& error) {
        say(text("error in the condition of breakpoint {}: {}", number, error.what()));
      }
      if (lanes == 0) continue;
      if (!breakpoint->function().empty() && !warp.frame().caller) spent_.insert(number);
      ++stops_.entries.at(number).hits;
      return announce(text("Breakpoint {}, ", number), warp, op, lanes);
    }
    return false;
  }

  static bool reaches(Goal& goal, const Warp& warp, const Op& op, LaneMask active) {
    if (!goal.warp) return true;
    if (goal.warp != &warp) return false;
    const uint32_t depth = warp.frame().depth;
    if (goal.how == Resume::OutOfCall) return depth < goal.depth;
    if (goal.how == Resume::LineInCall && depth > goal.depth) return false;
    const bool is_elsewhere = Line::of(op) != goal.line || depth != goal.depth || (active & goal.lanes) == 0;
    if (goal.how != Resume::Instruction && (!is_elsewhere || op.instruction->location.is_guessed))
      return false;
    goal = {goal.how, goal.steps - 1, &warp, Line::of(op), depth, active};
    return goal.steps == 0;
  }

  // Always true.
  bool announce(const std::string& why, const Warp& warp, const Op& op, LaneMask lanes) {
    launch().services->flush_output();
    if (!is_stepping_aside_) scene_.interrupt(warp, op);
    scene_.focus(warp, lanes);
    say(text("{}{}\n{}", why, scene_.describe_focus(), scene_.show_line(op)));
    const bool is_by_instruction = goal_ && goal_->warp && goal_->how == Resume::Instruction;
    if (is_by_instruction && !launch().kernel().word_addressed && Line::of(op).is_source)
      say(scene_.show_instruction(op));
    goal_.reset();
    return true;
  }

  // Returns when the engine has to go on.
  void converse() {
    do {
      const auto [how, steps] = commands_.prompt(&scene_);
      if (how == Resume::Continue) return;
      const engine::Path path = scene_.path();
      goal_ = {how, steps, &scene_.warp(), Line::of(*path.op), path.frame->depth, path.lanes};
    } while (!scene_.is_interrupted(scene_.warp()) && step_aside(scene_.warp()));
  }

  // Runs a warp other than the engine's, so that no other moves. False if it has to wait for them.
  bool step_aside(Warp& warp) {
    is_stepping_aside_ = true;
    bool has_stopped = false;
    for (bool has_moved = false; const Op* op = warp.next_op();) {
      has_stopped = has_moved && should_stop(warp, *op, warp.active());
      if (has_stopped) {
        passed_[&warp] = op;
        break;
      }
      passed_.erase(&warp);
      has_moved |= !op->instruction->implicit;
      int64_t budget = 1;
      if (warp.take_turn(budget) == Warp::Status::Yielded) break;
    }
    if (!has_stopped && warp.alive() == 0) lose_goal();
    is_stepping_aside_ = false;
    return has_stopped;
  }

  void stop_at_fault(const Warp& warp, const Op& op, unsigned lane, std::string_view cause) {
    is_stepping_aside_ = false;
    goal_.reset();
    if (commands_.has_ended()) return;
    announce(text("Fault: {}\n", cause), warp, op, 1U << lane);
    commands_.prompt(&scene_);
  }

  Commands& commands_;
  Stops& stops_;
  std::optional<Goal>& goal_;
  engine::ParallelGrid grid_;
  Scene scene_;
  Interruptible interruptible_;

  std::set<const engine::Block*> blocks_;
  uint64_t version_ = 0;  // of the stops, when these two were made
  std::unordered_multimap<const Op*, std::pair<int, const Breakpoint*>> at_op_;
  std::vector<std::pair<int, Watchpoint*>> watched_;
  std::set<int> spent_;
  std::map<const Warp*, const Op*> passed_;  // stops that the engine has yet to come to
  Latest latest_;
  bool is_stepping_aside_ = false;
};

Debugger::Debugger(std::vector<std::string> kernel_names) : commands_(std::move(kernel_names)) {
  if (is_interactive())
    say("Set a breakpoint and `run`, or `step` into the first kernel. `help` lists the commands.");
  if (commands_.prompt(nullptr).first != Resume::Continue) goal_ = Goal{};
}

std::unique_ptr<engine::Execution> Debugger::start(const engine::Launch& launch) {
  return std::make_unique<Run>(*this, launch);
}

void Debugger::finish() {
  for (const auto& [number, entry] : commands_.stops().entries) {
    if (!entry.has_found_place)
      say(text("Breakpoint {} at {} matched no code that was launched; lines need nvcc -lineinfo", number,
               entry.words));
  }
}

}  // namespace softwarp::debug
