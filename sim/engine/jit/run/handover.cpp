#include "sim/engine/jit/run/handover.h"

#include <cstring>

#include "sim/engine/interpreter/control/calls.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/semantics/arithmetic/float_rules.h"

namespace softwarp::jit {
namespace {

using engine::Path;
using ir::RegisterClass;

// One register of a warp, in both its places.
class Register {
 public:
  Register(const Plan& plan, uint32_t reg, const engine::Warp& warp, CompiledWarp& state)
      : own_(plan.registers[reg]),
        kind_(plan.function().registers[reg]),
        row_(warp.frame().registers.data() + plan.decoded->registers.slots[reg]),
        spill_slot_(own_.spill_slot == kNowhere ? nullptr
                                                : reinterpret_cast<std::byte*>(&state) + own_.spill_slot) {
    if (own_.parameter != kNowhere)
      std::memcpy(&parameter_, warp.parameters().start + own_.parameter, own_.uniformity.bits / 8);
  }

  // False if the values in `lanes` are less uniform than the plan says of the register.
  bool take(LaneMask lanes) const {
    const Uniformity& uniformity = own_.uniformity;
    if (!uniformity.is_affine()) std::memcpy(spill_slot_, row_, engine::row_size(kind_));
    if (!uniformity.is_affine() || !spill_slot_) return true;
    const uint64_t all_bits = low_bits(uniformity.bits);
    for (unsigned first = 0; first < kLanes; first += uniformity.width) {
      const LaneMask group = lanes & (low_bits(uniformity.width) << first);
      const auto unknown_in = [&](unsigned lane) {
        return (read(lane) - uniformity.pattern[lane]) & all_bits;
      };
      const uint64_t unknown = group == 0 ? 0 : unknown_in(std::countr_zero(group));
      uint64_t misfit = unknown & low_bits(uniformity.known);
      for (const unsigned lane : SetBits(group)) misfit |= unknown_in(lane) ^ unknown;
      if (misfit != 0) return false;
      firsts()[first / uniformity.width] = unknown + uniformity.pattern[first];
    }
    return true;
  }

  void give(LaneMask lanes) const {
    if (kind_ == RegisterClass::Wide) return give_row<uint64_t, double>(lanes);
    if (kind_ == RegisterClass::Narrow) return give_row<uint32_t, float>(lanes);
    LaneMask value = 0;
    if (own_.uniformity.is_affine()) {
      for (unsigned lane = 0; lane < kLanes; ++lane) value |= affine<uint32_t>(lane) << lane;
    } else {
      std::memcpy(&value, spill_slot_, sizeof value);
    }
    auto& row = *reinterpret_cast<LaneMask*>(row_);
    row = (row & ~lanes) | (value & lanes);
  }

 private:
  uint64_t* firsts() const { return reinterpret_cast<uint64_t*>(spill_slot_); }

  uint64_t read(unsigned lane) const {
    if (kind_ == RegisterClass::Wide) return reinterpret_cast<const uint64_t*>(row_)[lane];
    const auto* words = reinterpret_cast<const uint32_t*>(row_);
    return kind_ == RegisterClass::Narrow ? words[lane] : *words >> lane & 1;
  }

  template <class Bits>
  Bits affine(unsigned lane) const {
    const Uniformity& uniformity = own_.uniformity;
    if (!spill_slot_) return uniformity.pattern[lane] + parameter_;
    const unsigned group = lane >> std::countr_zero(uniformity.width);
    return firsts()[group] + uniformity.pattern[lane] - uniformity.pattern[group * uniformity.width];
  }

  template <class Bits, class Real>
  void give_row(LaneMask lanes) const {
    engine::Row<Bits> values;
    if (own_.uniformity.is_affine()) {
      for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = affine<Bits>(lane);
    } else {
      std::memcpy(values.data(), spill_slot_, sizeof values);
    }
    if (own_.has_loose_nan) {
      for (Bits& bits : values) bits = std::bit_cast<Bits>(engine::canonical(std::bit_cast<Real>(bits)));
    }
    engine::blend(reinterpret_cast<Bits*>(row_), values.data(), lanes);
  }

  const RegisterPlan& own_;
  RegisterClass kind_;
  std::byte* row_;
  std::byte* spill_slot_;
  uint64_t parameter_ = 0;
};

LaneMask& waiting_at(const Plan& plan, uint32_t segment, CompiledWarp& state) {
  return *reinterpret_cast<LaneMask*>(reinterpret_cast<std::byte*>(&state) +
                                      plan.segment_plans[segment].waiting);
}

struct Place {
  uint32_t segment;
  LaneMask lanes;
};

// Adds the paths that wait in the running call, but for those about to exit. False if compiled code has no
// such state.
bool find_waiting(const Plan& plan, const engine::Warp& warp, std::vector<Place>& places, LaneMask& exiting) {
  const uint32_t running = places[0].segment;
  for (const Path& path : warp.waiting_paths()) {
    if (path.frame->depth > warp.frame().depth) return false;
    if (path.frame != &warp.frame()) continue;
    if (always_exits(*path.op->instruction)) {
      exiting |= path.lanes;
      continue;
    }
    const uint32_t index = path.op - plan.decoded->ops.data();
    const uint32_t position = plan.steps[index].segment;
    const Segment& segment = plan.segments[position];
    if (path.state != Path::State::Ready || segment.begin != index || position <= running ||
        segment.waited_from > 2 * running)
      return false;
    places.push_back({position, path.lanes});
  }
  return true;
}

// Scalar code leaves the other paths with the interpreter, and stops where the nearest one waits. Nothing if
// it would not notice that place.
std::optional<uint32_t> find_meeting_point(const Plan& plan, const engine::Warp& warp, uint32_t running) {
  uint32_t nearest = kNowhere;
  for (const Path& path : warp.waiting_paths()) {
    if (path.frame != &warp.frame() || path.state != Path::State::Ready ||
        always_exits(*path.op->instruction))
      continue;
    const uint32_t position = plan.steps[path.op - plan.decoded->ops.data()].segment;
    if (position < running) continue;
    if (position == running || !plan.segment_plans[position].may_meet_others) return std::nullopt;
    nearest = std::min(nearest, position);
  }
  return nearest;
}

}  // namespace

bool take_lanes(const Workspace& workspace, engine::Warp& warp) {
  const Plan& plan = workspace.code().plan;
  CompiledWarp& state = workspace.state(warp.index());
  const uint32_t running = plan.steps[warp.next_op() - plan.decoded->ops.data()].segment;
  std::vector<Place> places = {{running, warp.active()}};
  LaneMask exiting = 0;
  const std::optional<uint32_t> meeting_point =
      plan.is_scalar ? find_meeting_point(plan, warp, running) : kNowhere;
  if (!meeting_point || (!plan.is_scalar && !find_waiting(plan, warp, places, exiting))) return false;

  workspace.start(state, warp, warp.active());
  for (const Place& place : places) {
    for (const uint32_t reg : plan.segment_plans[place.segment].live) {
      LaneMask lanes = 0;
      for (const Place& other : places) {
        if (&other == &place || std::ranges::binary_search(plan.segment_plans[other.segment].live, reg))
          lanes |= other.lanes;
      }
      if (!Register(plan, reg, warp, state).take(lanes)) return false;
    }
  }
  for (const Place& place : std::span(places).subspan(1))
    waiting_at(plan, place.segment, state) = place.lanes;
  state.segment = running;
  state.meeting_point = *meeting_point;
  state.instruction = plan.segments[running].begin;
  state.alive = warp.alive() & ~exiting;
  state.spin_budget = warp.spin_budget();
  plan.is_scalar ? warp.hand_over_turn() : warp.hand_over_call();
  return true;
}

void return_lanes(const Code& code, CompiledWarp& state, engine::Warp& warp, Stop stop) {
  const Plan& plan = code.plan;
  engine::Frame& frame = warp.frame();
  if (state.returned != 0) {
    engine::leave_call(warp, frame, state.returned);
    warp.add_path({frame.call + 1, frame.caller, state.returned});
  }
  if (stop == Stop::Done) return;

  const auto give = [&](const std::vector<uint32_t>& live, LaneMask lanes) {
    for (const uint32_t reg : live) Register(plan, reg, warp, state).give(lanes);
  };
  const bool is_at_start = state.instruction == plan.segments[state.segment].begin;
  give(is_at_start ? plan.segment_plans[state.segment].live : code.live_inside.at(state.instruction),
       state.lanes);
  if (stop != Stop::Call) warp.add_path({&plan.decoded->ops[state.instruction], &frame, state.lanes});

  LaneMask left = plan.is_scalar ? 0 : state.alive & ~state.lanes;
  for (uint32_t position = state.segment + 1; left != 0 && position < plan.segments.size(); ++position) {
    const Segment& segment = plan.segments[position];
    const LaneMask lanes = segment.is_waited() ? std::exchange(waiting_at(plan, position, state), 0) : 0;
    if (lanes == 0) continue;
    give(plan.segment_plans[position].live, lanes);
    warp.add_path({&plan.decoded->ops[segment.begin], &frame, lanes});
    left &= ~lanes;
  }
}

}  // namespace softwarp::jit
