#include "sim/tools/check/convergence.h"

#include "sim/engine/interpreter/sync/barrier.h"
#include "sim/ir/analysis/liveness.h"
#include "support/text.h"

namespace softwarp::check {
namespace {

const engine::Op* in_kernel(const engine::Op* op, const engine::Frame* frame) {
  return frame->caller ? frame->first_call : op;
}

bool can_reach(const ir::ControlFlow& flow, uint32_t from, uint32_t to) {
  const auto blocks = flow.blocks();
  const auto block_of = [&](uint32_t index) {
    return std::ranges::find_if(blocks, [&](const auto& block) { return index < block.end; }) -
           blocks.begin();
  };
  std::vector<bool> is_reached(blocks.size());
  for (std::vector<uint32_t> next = blocks[block_of(from)].successors; !next.empty();) {
    const uint32_t block = next.back();
    next.pop_back();
    if (block >= blocks.size() || is_reached[block]) continue;
    is_reached[block] = true;
    next.insert(next.end(), blocks[block].successors.begin(), blocks[block].successors.end());
  }
  return is_reached[block_of(to)];
}

// The compiler makes one store of that before an early return and that at the end. It then gives it no line;
// with no lines at all, an operand that several instructions set is the sign.
bool may_be_merged(const ir::Kernel& kernel, const ir::Instruction& effect) {
  if (effect.location.is_guessed || effect.location.source_line != 0) return effect.location.is_guessed;
  const size_t own = effect.sources.size() - (effect.has(ir::Modifier::Derived) ? 1 : 0);
  return std::ranges::any_of(std::span(effect.sources).first(own), [&](const ir::Operand& source) {
    int writers = 0;
    for (const ir::Instruction& instruction : kernel.functions[0].code)
      ir::for_each_register_written(instruction,
                                    [&](uint32_t reg) { writers += reg == source.index ? 1 : 0; });
    return source.is(ir::Operand::Kind::Register) && writers > 1;
  });
}

}  // namespace

void Convergence::start(size_t warps) {
  effects_.resize(warps);
  arrivals_.resize(warps);
  for (Effects& effects : effects_) effects.clear();
}

void Convergence::note_effect(const engine::Warp& warp, const engine::Op& op, LaneMask lanes) {
  Effects& effects = effects_[warp.index()];
  if (effects.size() == 1 && (effects[0].second & ~lanes) == 0)
    return void(effects[0] = {in_kernel(&op, &warp.frame()), lanes});
  for (auto& effect : effects) effect.second &= ~lanes;
  std::erase_if(effects, [](const auto& effect) { return effect.second == 0; });
  effects.emplace_back(in_kernel(&op, &warp.frame()), lanes);
}

void Convergence::note_arrival(const engine::Warp& warp, const engine::Arrival& arrival) {
  std::vector<engine::Path>& paths = arrivals_[warp.index()];
  arrival.op ? paths.assign(1, {arrival.op, &warp.frame(), warp.alive()})
             : paths.assign(warp.waiting_paths().begin(), warp.waiting_paths().end());
}

bool Convergence::is_only_after(const engine::Op& effect, const engine::Op& sync) {
  const auto [entry, is_new] = is_only_after_.try_emplace({effect.number, sync.number});
  if (!is_new) return entry->second;
  const ir::ControlFlow& flow = *shard_.launch.program->entry().flow;
  return entry->second = effect.number != sync.number &&
                         flow.meeting_point(sync.number, effect.number) == effect.number &&
                         !can_reach(flow, effect.number, sync.number) &&
                         !may_be_merged(shard_.launch.kernel(), *effect.instruction);
}

void Convergence::check_absent(Defect::Kind kind, const engine::Warp& warp, const engine::Path& path,
                               const engine::Warp& other, LaneMask absent) {
  for (const auto& [effect, lanes] : effects_[other.index()]) {
    if ((lanes & absent) == 0 || !is_only_after(*effect, *in_kernel(path.op, path.frame))) continue;
    Reporter& reporter = shard_.reporter;
    reporter.add(kind, *path.op, nullptr, [&](Defect& defect) {
      defect.message =
          kind == Defect::Kind::SyncMask
              ? text("the mask names lanes {:#010x}, which go past without taking part", lanes & absent)
              : "some threads of the block go past a barrier that others wait at";
      defect.events = {
          reporter.event(*path.op, Actor::in(warp, std::countr_zero(path.lanes)), "wait"),
          reporter.event(*effect, Actor::in(other, std::countr_zero(lanes & absent)), "reached without it")};
    });
    return;
  }
}

// Only __syncthreads() and its relatives are for the whole block in one place.
void Convergence::check_barrier(std::span<engine::Warp* const> waiting) {
  const engine::Warp* first_warp = nullptr;
  engine::Path first;
  for (const engine::Warp* warp : waiting) {
    for (const engine::Path& path : arrivals_[warp->index()]) {
      const ir::Instruction& barrier = *path.op->instruction;
      const bool is_aligned = barrier.has(ir::Modifier::Aligned) || shard_.launch.kernel().word_addressed;
      if (!is_aligned || !stops_whole_block(barrier)) return;
      if (!first_warp) std::tie(first_warp, first) = std::pair(warp, path);
      if (path.op == first.op) continue;
      Reporter& reporter = shard_.reporter;
      return reporter.add(Defect::Kind::DivergentBarrier, *first.op, path.op, [&](Defect& defect) {
        defect.message = "threads of one block wait at different barriers";
        defect.events = {
            reporter.event(*first.op, Actor::in(*first_warp, std::countr_zero(first.lanes)), "wait"),
            reporter.event(*path.op, Actor::in(*warp, std::countr_zero(path.lanes)), "wait")};
      });
    }
  }
  if (!first_warp) return;
  for (const engine::Warp& other : first_warp->block().warps()) {
    if (other.alive() != other.present())
      check_absent(Defect::Kind::DivergentBarrier, *first_warp, first, other, ~other.alive());
  }
}

void Convergence::check_members(const engine::Warp& warp, const engine::Path& path, LaneMask members,
                                const uint32_t* all_masks) {
  Reporter& reporter = shard_.reporter;
  if (const LaneMask left_out = path.lanes & ~members) {
    reporter.add(Defect::Kind::SyncMask, *path.op, nullptr, [&](Defect& defect) {
      defect.message = text("lane {} takes part with the mask {:#010x}, which leaves it out",
                            std::countr_zero(left_out), members);
      defect.events = {reporter.event(*path.op, Actor::in(warp, std::countr_zero(left_out)), "sync")};
    });
  } else if (const LaneMask differing = members & ~path.lanes & (all_masks ? warp.active() : 0)) {
    const unsigned lane = std::countr_zero(path.lanes);
    const unsigned other = std::countr_zero(differing);
    if (all_masks[other] == members) return;  // its guard is off
    reporter.add(Defect::Kind::SyncMask, *path.op, nullptr, [&](Defect& defect) {
      defect.message = text("the mask {:#010x} of lane {} names lane {}, whose own is {:#010x}", members,
                            lane, other, all_masks[other]);
      defect.events = {reporter.event(*path.op, Actor::in(warp, lane), "sync")};
    });
  } else if (const LaneMask absent = members & warp.present() & ~warp.alive()) {
    check_absent(Defect::Kind::SyncMask, warp, path, warp, absent);
  }
}

}  // namespace softwarp::check
