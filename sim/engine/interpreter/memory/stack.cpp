// alloca, stacksave and stackrestore: PTX ISA 9.7.17. Our stacks grow upwards, which a program cannot rely on
// either way.
#include "sim/engine/interpreter/memory/stack.h"

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"
#include "support/text.h"

namespace softwarp::engine {
namespace {

template <class T>
const Op* allocate(const Op* op, Warp& warp, LaneMask lanes) {
  constexpr uint64_t kLeastAlignment = 8;
  const uint64_t alignment = std::max(op->instruction->sources[1].value, kLeastAlignment);
  for (const unsigned lane : SetBits(lanes)) {
    const uint64_t size = Source<T>(warp, op->slots[1])[lane];
    const uint64_t start = round_up<uint64_t>(CallStack::top(warp.frame(), lane), alignment);
    if (size > CallStack::kMostLocalMemory || !warp.stack().set_top(warp.frame(), lane, start + size))
      raise(Fault::Kind::IllegalAddress, warp, op, lane,
            text("stack overflow in an alloca of {} bytes", size));
    check_stack_limit(warp, op, warp.frame(), kLaneBits[lane]);
    write_lane(warp, op->slots[0], lane, static_cast<T>(start));
  }
  return op + 1;
}

template <class T>
const Op* save(const Op* op, Warp& warp, LaneMask lanes) {
  for (const unsigned lane : SetBits(lanes))
    write_lane(warp, op->slots[0], lane, T{CallStack::top(warp.frame(), lane)});
  return op + 1;
}

template <class T>
const Op* restore(const Op* op, Warp& warp, LaneMask lanes) {
  for (const unsigned lane : SetBits(lanes)) {
    if (!warp.stack().set_top(warp.frame(), lane, Source<T>(warp, op->slots[0])[lane]))
      raise(Fault::Kind::IllegalAddress, warp, op, lane,
            "stackrestore of a value that no stacksave in this call gave");
  }
  return op + 1;
}

}  // namespace

void check_stack_limit(const Warp& warp, const Op* op, const Frame& frame, LaneMask lanes) {
  const Launch& launch = warp.block().launch();
  const uint64_t needed = CallStack::least_stack(frame, lanes);
  if (launch.services->stack_may_hold(needed, *launch.program)) return;
  raise(Fault::Kind::IllegalAddress, warp, op, std::countr_zero(lanes),
        text("stack overflow in {}, {} calls deep: the thread needs at least {} bytes, but "
             "cudaLimitStackSize is {} "
             "(cudaDeviceSetLimit raises it)",
             demangle(frame.routine->function->name), frame.depth, needed, launch.services->stack_size()));
}

HANDLER(Alloca) {
  return with_raw_bits(instruction.type, []<class T>() -> Handler { return allocate<T>; });
}
HANDLER(StackSave) {
  return with_raw_bits(instruction.type, []<class T>() -> Handler { return save<T>; });
}
HANDLER(StackRestore) {
  return with_raw_bits(instruction.type, []<class T>() -> Handler { return restore<T>; });
}

}  // namespace softwarp::engine
