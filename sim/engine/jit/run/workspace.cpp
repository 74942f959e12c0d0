#include "sim/engine/jit/run/workspace.h"

#include <cstring>

#include "sim/engine/jit/plan/sites.h"
#include "sim/engine/progress/spin_budget.h"
#include "support/bits.h"

namespace softwarp::jit {
namespace {

// Where groups without an active lane load from. Its pages are never written, so they cost no memory.
std::array<std::byte, (2 * kLargestSiteReach) + engine::kCacheLine> nowhere;

// The largest access of one lane. Ranges begin on a multiple.
constexpr uint64_t kAlignment = 32;

// A store with gaps rewrites the gap after its last lane too.
constexpr int64_t kUsableSharedMargin = engine::Block::kSharedMargin - engine::kCacheLine;

engine::RowBuffer zeroed(size_t size) {
  engine::RowBuffer buffer(size);
  std::memset(buffer.data(), 0, size);
  return buffer;
}

}  // namespace

Workspace::Workspace(const Code& code, engine::Block& block)
    : code_(code),
      block_(block),
      block_state_(zeroed(sizeof(CompiledBlock) + code.plan.scratch_size +
                          (code.plan.sites.size() * (sizeof(SiteRange) + sizeof(engine::Waiver))))),
      warps_(zeroed(block.warps().size() * code.plan.state_size)) {
  const engine::Launch& launch = block.launch();
  shared() = {
      .grid = {launch.grid.x, launch.grid.y, launch.grid.z},
      .parameters = launch.parameters.data(),
      .constants = launch.program->constants(),
      .run_handler = [](CompiledBlock* own, const CompiledWarp* warp, uint32_t instruction, LaneMask lanes)
          -> uint32_t { return static_cast<Workspace*>(own->owner)->run_handler(*warp, instruction, lanes); },
      .locate = [](CompiledBlock* own, uint32_t site, LaneMask lanes) -> uint32_t {
        return static_cast<Workspace*>(own->owner)->locate(site, lanes);
      },
      .update = [](CompiledBlock* own, uint32_t instruction, std::byte* base,
                   LaneMask lanes) { static_cast<Workspace*>(own->owner)->update(instruction, base, lanes); },
      .observe =
          [](CompiledBlock* own, const CompiledWarp* warp, uint32_t instruction, LaneMask lanes) {
            return static_cast<uint32_t>(
                static_cast<Workspace*>(own->owner)->observe(*warp, instruction, lanes));
          },
      .owner = this};
  event_.addresses = reinterpret_cast<const uint64_t*>(scratch() + scratch_slot(0));
  for (size_t element = 0; element < event_.values.size(); ++element)
    event_.values[element] = scratch() + scratch_slot(1 + element);
  begin_block();
}

void Workspace::begin_block() const {
  revoke_waivers();
  shared().index = {block_.index().x, block_.index().y, block_.index().z};
}

void Workspace::start_warps() const {
  for (const engine::Warp& warp : block_.warps()) start(state(warp.index()), warp, warp.present());
}

void Workspace::restart_warps() const {
  if (!code_.plan.segment_plans[0].live.empty()) return start_warps();
  const size_t size = code_.plan.state_size;
  std::byte* next = warps_.data();
  for (const engine::Warp& warp : block_.warps()) {
    CompiledWarp& own = *reinterpret_cast<CompiledWarp*>(std::exchange(next, next + size));
    own.segment = own.instruction = 0;
    own.lanes = own.alive = warp.present();
    own.spin_budget = engine::kSpinBudget;
  }
}

void Workspace::start(CompiledWarp& state, const engine::Warp& warp, LaneMask lanes) const {
  state = {.lanes = lanes,
           .alive = lanes,
           .spin_budget = engine::kSpinBudget,
           .index = warp.index(),
           .meeting_point = kNowhere,
           .frame_begin = warp.frame().local_begin,
           .frame_end = warp.frame().local_end,
           .thread_indices = warp.thread_indices(0),
           .local_memory = warp.local_memory().at(0, 0)};
  const Plan& plan = code_.plan;
  for (const uint32_t reg : plan.segment_plans[0].live) {
    if (const uint32_t size = spill_slot_size(plan, reg); size != 0)
      std::memset(reinterpret_cast<std::byte*>(&state) + plan.registers[reg].spill_slot, 0, size);
  }
}

bool Workspace::run_handler(const CompiledWarp& state, uint32_t instruction, LaneMask lanes) noexcept {
  if (lanes == 0) return true;
  const engine::Op& op = code_.handler_ops[instruction];
  try {
    if (const uint32_t site = code_.plan.steps[instruction].site; site != kNowhere) {
      const AccessSite& own = code_.plan.sites[site];
      const engine::Slot slot = op.all_slots[op.instruction->dests.size()];
      const unsigned size = ir::size_of(op.instruction->sources[0].type);
      uint64_t address = 0;
      std::memcpy(&address, scratch() + slot + (size_t{size} * std::countr_zero(lanes)), size);
      renew_range(site, region_around(own, address + op.offset));
    }
    engine::Warp& warp = block_.warps()[state.index];
    warp.on_rows(scratch(), lanes, state.alive, [&] { op.unguarded(&op, warp, lanes); });
    return true;
  } catch (...) {
    thrown_ = std::current_exception();
    return false;
  }
}

Verdict Workspace::observe(const CompiledWarp& state, uint32_t instruction, LaneMask lanes) noexcept try {
  const bool goes_on =
      lanes == 0 || (code_.shapes[instruction].bytes != 0 ? raise_access(state, instruction, lanes)
                                                          : raise_instruction(state, instruction, lanes));
  return goes_on ? Verdict::GoOn : Verdict::Interpret;
} catch (...) {
  thrown_ = std::current_exception();
  return Verdict::Threw;
}

bool Workspace::raise_access(const CompiledWarp& state, uint32_t instruction, LaneMask lanes) {
  const EventShape& shape = code_.shapes[instruction];
  event_.op = &code_.plan.decoded->ops[instruction];
  event_.lanes = lanes;
  event_.steps = shape.has_steps
                     ? shape.steps
                     : engine::find_steps(event_.addresses, lanes, shape.bytes, code_.plan.geometry.simd);
  event_.bases = shape.base_row == 0
                     ? nullptr
                     : reinterpret_cast<const uint64_t*>(scratch() + scratch_slot(shape.base_row));
  event_.has_one_base = shape.has_one_base;
  event_.waiver = shape.waiver == kNowhere ? nullptr : waivers() + shape.waiver;
  may_have_waivers_ |= shape.waiver != kNowhere;
  engine::Warp& warp = block_.warps()[state.index];
  warp.note_alive(state.alive);
  return block_.observer()->on_compiled_access(warp, event_);
}

// A collective's handler tells of the meeting itself.
bool Workspace::raise_instruction(const CompiledWarp& state, uint32_t instruction, LaneMask lanes) {
  const engine::Op& op = code_.handler_ops[instruction];
  engine::Warp& warp = block_.warps()[state.index];
  if (code_.shapes[instruction].names_all_lanes && lanes == engine::kAllLanes) {
    block_.observer()->on_whole_meeting(warp, op);
    return true;
  }
  bool goes_on = false;
  warp.on_rows(scratch(), lanes, state.alive, [&] {
    goes_on = block_.observer()->on_compiled_instruction(warp, op, lanes);
    if (goes_on && ir::is_collective(op.instruction->opcode) && !code_.plan.calls_handler(instruction))
      block_.observer()->on_meeting(warp, op, lanes);
  });
  return goes_on;
}

void Workspace::update(uint32_t instruction, std::byte* base, LaneMask lanes) const {
  if (lanes == 0) return;
  const engine::Op& op = code_.handler_ops[instruction];
  const ir::Instruction& atom = *op.instruction;
  const size_t results = atom.dests.size();
  const auto row = [&](size_t source) -> const std::byte* {
    const engine::Slot slot = op.slots[results + source];
    return ((slot & engine::kConstantSlot) != 0 ? shared().constants : scratch()) +
           (slot & ~engine::kConstantSlot);
  };
  const auto* offsets = reinterpret_cast<const int32_t*>(row(0));
  const engine::Window own = block_.shared_memory();
  code_.site_updates[code_.plan.steps[instruction].site](
      {.atom = &atom,
       .base = base,
       .offsets = offsets,
       .b = row(1),
       .c = row(atom.opcode == ir::Opcode::AtomCas ? 2 : 1),
       .olds = results != 0 && code_.plan.is_read(atom.dests[0]) ? scratch() + scratch_slot(0) : nullptr,
       .in_global =
           memory::to_address(base + offsets[std::countr_zero(lanes)]) - memory::to_address(own.start) >=
           own.size,
       .is_alone = engine::updates_alone(atom, block_.launch())},
      lanes);
}

// Empty for local memory, which has no one place for all lanes.
Workspace::Region Workspace::region_around(const AccessSite& site, uint64_t address) {
  const ir::Space named = code_.plan.function().code[site.instruction].space;
  const bool has_window = named != ir::Space::Shared && named != ir::Space::KernelParam;
  const ir::Space space = has_window ? ir::space_of(address) : named;
  const uint64_t begin = has_window ? ir::window_of(space) : 0;
  const engine::Warp& warp = block_.warps().front();
  if (space == ir::Space::Shared && (named == ir::Space::Generic || !has_window)) {
    const engine::Window& own = warp.shared_memory();
    return {begin, own.size, memory::to_address(own.start) - begin, kUsableSharedMargin};
  }
  if (space == ir::Space::KernelParam && !site.writes)
    return {begin, warp.parameters().size, memory::to_address(warp.parameters().start) - begin};
  if (space != ir::Space::Global) return {};

  Region& last = last_global_[site.writes ? 1 : 0];
  if (address - last.begin >= last.size) {
    const memory::Range run = warp.global_memory().accessible_around(address, warp.right_to(site.writes));
    last = {run.begin, run.size(), memory::to_address(warp.global_memory().backing_of(run.begin)) - run.begin,
            static_cast<int64_t>(warp.global_memory().readable_margin(address))};
  }
  return last;
}

void Workspace::renew_range(uint32_t site, const Region& region) {
  const AccessSite& own = code_.plan.sites[site];
  const auto [lowest, highest] = code_.site_steps[site];
  const uint64_t skipped = round_up(region.begin, kAlignment) - region.begin;
  const uint64_t needed = skipped + (highest + own.highest_offset) - (lowest + own.lowest_offset) + own.bytes;
  if (needed > region.size) return;
  range_of(site) = {region.begin + skipped - (lowest + own.lowest_offset),
                    ((region.size - needed) / own.bytes) + 1, region.to_host};
}

bool Workspace::locate(uint32_t site, LaneMask lanes) {
  const AccessSite& own = code_.plan.sites[site];
  const Uniformity& uniformity = code_.site_uniformities[site];
  for (unsigned group = 0; group < uniformity.groups(); ++group) {
    uint64_t& address = shared().addresses[group];
    const LaneMask all = low_bits(uniformity.width) << (group * uniformity.width);
    if ((lanes & all) == 0) {
      address = memory::to_address(&nowhere[kLargestSiteReach]);
      continue;
    }
    const uint64_t first = address + own.lowest_offset;
    const Region region = region_around(own, first + uniformity.step(std::countr_zero(lanes & all)));
    const auto fits = [&](LaneMask which, int64_t margin) {
      const auto [lowest, highest] =
          which == engine::kAllLanes ? code_.site_steps[site] : uniformity.steps_of(which);
      const uint64_t start = first + lowest - region.begin + margin;
      const uint64_t length = (highest - lowest) + (own.highest_offset - own.lowest_offset) + own.bytes;
      return start < region.size + (2 * margin) && start + length <= region.size + (2 * margin);
    };
    if (first % own.bytes != 0 || !fits(lanes & all, 0) || !fits(all, region.margin)) return false;
    renew_range(site, region);
    address += region.to_host;
  }
  return true;
}

}  // namespace softwarp::jit
