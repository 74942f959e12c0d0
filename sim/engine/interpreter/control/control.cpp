// Branches, calls and the ends of threads: PTX ISA 9.7.12.
#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/control/calls.h"
#include "sim/engine/interpreter/control/system_calls.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"
#include "support/text.h"

namespace softwarp::engine {
namespace {

const Op* branch(const Op* op, Warp& warp, LaneMask lanes) {
  const Op* target = op + op->offset;
  if (warp.spend_spin_budget(op->spin_cost) && lanes == warp.active()) [[likely]] {
    return target;
  }
  warp.suspend(op, lanes);
  warp.add_path({target, &warp.frame(), lanes});
  return nullptr;
}

// Calls visit(value, lanes) once for each value that some of `lanes` hold.
template <class T, class Visit>
void for_each_distinct(Source<T> values, LaneMask lanes, Visit visit) {
  while (lanes != 0) {
    const T value = values[std::countr_zero(lanes)];
    LaneMask same = 0;
    for (const unsigned lane : SetBits(lanes)) same |= values[lane] == value ? kLaneBits[lane] : 0;
    visit(value, same);
    lanes &= ~same;
  }
}

const Op* branch_indexed(const Op* op, Warp& warp, LaneMask lanes) {
  const auto targets = std::span(op->instruction->sources).subspan(1);
  warp.spend_spin_budget(op->spin_cost);
  warp.suspend(op, lanes);
  for_each_distinct(Source<uint32_t>(warp, op->slots[0]), lanes, [&](uint32_t index, LaneMask group) {
    if (index >= targets.size()) {
      raise(Fault::Kind::IllegalInstruction, warp, op, std::countr_zero(group),
            text("jump to entry {} of a table of {}", index, targets.size()));
    }
    warp.add_path({&warp.frame().routine->ops[targets[index].index], &warp.frame(), group});
  });
  return nullptr;
}

const Op* call(const Op* op, Warp& warp, LaneMask lanes) {
  Frame& caller = warp.frame();
  const ir::Signature& signature = call_signature(caller, op);
  warp.suspend(op, lanes);
  for_each_distinct(Source<uint64_t>(warp, op->slots[0]), lanes, [&](uint64_t address, LaneMask group) {
    const unsigned lane = std::countr_zero(group);
    const Routine* callee = warp.block().launch().program->routine_at(address);
    if (!callee)
      raise(Fault::Kind::IllegalAddress, warp, op, lane,
            text("call through {:#x}, which is not a device function", address));
    if (callee->ops.empty()) {
      call_system(callee->function->name, signature, warp, op, group);
      warp.add_path({op + 1, &caller, group});
      return;
    }
    warp.add_path({callee->ops.data(), &enter_call(warp, op, *callee, group), group});
  });
  return nullptr;
}

const Op* return_to_caller(const Op* op, Warp& warp, LaneMask lanes) {
  Frame& frame = warp.frame();
  warp.spend_spin_budget(op->spin_cost);
  leave_call(warp, frame, lanes);
  warp.suspend(op, lanes);
  warp.add_path({frame.call + 1, frame.caller, lanes});
  return nullptr;
}

const Op* exit_threads(const Op* op, Warp& warp, LaneMask lanes) {
  warp.suspend(op, lanes);
  warp.exit(lanes);
  return nullptr;
}

const Op* wait_at_barrier(const Op* op, Warp& warp, LaneMask lanes) {
  return warp.set_aside(op, lanes, Path::State::AtBarrier);
}

const Op* trap(const Op* op, Warp& warp, LaneMask lanes) {
  const std::string& note = op->instruction->note;
  raise(Fault::Kind::Trap, warp, op, std::countr_zero(lanes),
        note.empty() ? "the thread executed a trap" : note);
}

const Op* refuse(const Op* op, Warp& warp, LaneMask lanes) {
  raise(Fault::Kind::IllegalInstruction, warp, op, std::countr_zero(lanes),
        why_unsupported(*op->instruction).value_or(""));
}

}  // namespace

HANDLER(Branch) { return branch; }
HANDLER(BranchIndexed) { return branch_indexed; }
HANDLER(Call) { return call; }
HANDLER(Return) { return return_to_caller; }
HANDLER(Exit) { return exit_threads; }
HANDLER(Barrier) { return wait_at_barrier; }
HANDLER(BarrierReduce) { return wait_at_barrier; }
HANDLER(Trap) { return trap; }
HANDLER(Invalid) { return refuse; }

}  // namespace softwarp::engine
