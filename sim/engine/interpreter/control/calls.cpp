#include "sim/engine/interpreter/control/calls.h"

#include "sim/engine/fault.h"
#include "sim/engine/interpreter/memory/stack.h"
#include "support/text.h"

namespace softwarp::engine {
namespace {

// Copies arguments or results between two frames.
void pass_values(Warp& warp, LaneMask lanes, const Frame& from, std::span<const ir::FrameSlot> from_slots,
                 const Frame& to, std::span<const ir::FrameSlot> to_slots) {
  for (size_t i = 0; i < std::min(from_slots.size(), to_slots.size()); ++i) {
    const uint32_t size = std::min(from_slots[i].size, to_slots[i].size);
    const bool takes_float = from_slots[i].use == ir::FrameSlot::Use::RealConstant && size == sizeof(float);
    const uint32_t source = from.local_begin + from_slots[i].offset + (takes_float ? sizeof(double) : 0);
    if (Observer* observer = warp.observer())
      observer->on_value_passed(warp, lanes, source, to.local_begin + to_slots[i].offset, size);
    warp.local_memory().copy(lanes, source, to.local_begin + to_slots[i].offset, size);
  }
}

void check_unsized_argument(const Warp& warp, const Op* op, unsigned lane, const ir::Signature& call,
                            const ir::Function& callee) {
  const std::vector<ir::FrameSlot>& parameters = callee.signature.arguments;
  if (parameters.empty() || parameters.back().use != ir::FrameSlot::Use::Unsized || call.arguments.empty() ||
      call.arguments.back().size <= parameters.back().size)
    return;
  raise(Fault::Kind::IllegalInstruction, warp, op, lane,
        text("softwarp passes at most {} bytes to a parameter without a size, as that of {}",
             parameters.back().size, demangle(callee.name)));
}

}  // namespace

Frame& enter_call(Warp& warp, const Op* call, const Routine& callee, LaneMask lanes) {
  Frame& caller = warp.frame();
  const ir::Signature& signature = call_signature(caller, call);
  const unsigned lane = std::countr_zero(lanes);
  Frame* frame = warp.stack().push(callee, &caller, call, lanes);
  if (!frame) {
    raise(Fault::Kind::IllegalAddress, warp, call, lane,
          text("stack overflow on calling {}, {} calls deep", demangle(callee.function->name),
               caller.depth + 1));
  }
  check_stack_limit(warp, call, *frame, lanes);
  check_unsized_argument(warp, call, lane, signature, *callee.function);
  if (Observer* observer = warp.observer()) observer->on_call(warp, *frame, lanes);
  pass_values(warp, lanes, caller, signature.arguments, *frame, callee.function->signature.arguments);
  return *frame;
}

void leave_call(Warp& warp, Frame& frame, LaneMask lanes) {
  pass_values(warp, lanes, frame, frame.routine->function->signature.results, *frame.caller,
              call_signature(*frame.caller, frame.call).results);
  warp.stack().leave(frame, lanes);
}

}  // namespace softwarp::engine
