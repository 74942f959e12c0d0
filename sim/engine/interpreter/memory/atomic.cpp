// atom, red and fences: PTX ISA 9.7.13.4 to 9.7.13.6.
#include "sim/engine/interpreter/memory/atomic.h"

#include <atomic>

#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/memory/spaces.h"
#include "sim/semantics/memory/atomic.h"
#include "support/host/wide_atomic.h"

namespace softwarp::engine {
namespace {

// Returns the old value. Only global memory is seen by other host threads.
template <class Bits>
Bits update(const ir::Operation& atom, Bits& cell, Bits b, Bits c, bool in_global) {
  if (!in_global) return std::exchange(cell, combine(atom, cell, b, c, false));
  const std::atomic_ref<Bits> atomic(cell);
  if (atom.has(Modifier::Add) && !ir::is_float(atom.type)) return atomic.fetch_add(b);
  Bits old = atomic.load();
  while (!atomic.compare_exchange_weak(old, combine(atom, old, b, c, true))) {
  }
  return old;
}

template <class Space, class Bits>
[[gnu::flatten]] const Op* read_modify_write(const Op* op, Warp& warp, LaneMask lanes) {
  const Instruction& atom = *op->instruction;
  const unsigned count = atom.vector;
  const unsigned results = atom.dests.size();
  const Addresses<Space> addresses(warp, op, op->all_slots[results]);
  for (const unsigned lane : SetBits(lanes)) {
    auto* cells = reinterpret_cast<Bits*>(addresses.checked(lane, count * sizeof(Bits)));
    const bool in_global =
        atom.space != ir::Space::Shared && ir::space_of(addresses[lane]) == ir::Space::Global;
    std::array<Bits, 8> olds;
    for (unsigned i = 0; i < count; ++i) {
      const Bits b = Source<Bits>(warp, op->all_slots[results + 1 + i])[lane];
      const Bits c = atom.opcode == Opcode::AtomCas ? Source<Bits>(warp, op->slots[3])[lane] : 0;
      olds[i] = update(atom, cells[i], b, c, in_global);
    }
    for (unsigned i = 0; i < results; ++i) write_lane(warp, op->slots[i], lane, olds[i]);
  }
  return op + 1;
}

// exch and cas of 128 bits, each of whose operands is two rows.
template <class Space>
const Op* swap_pair(const Op* op, Warp& warp, LaneMask lanes) {
  const Addresses<Space> addresses(warp, op, op->slots[2]);
  for (const unsigned lane : SetBits(lanes)) {
    const auto pair = [&](unsigned low) {
      return __uint128_t{Source<uint64_t>(warp, op->slots[low + 1])[lane]} << 64 |
             Source<uint64_t>(warp, op->slots[low])[lane];
    };
    auto* cell = reinterpret_cast<__uint128_t*>(addresses.checked(lane, 16));
    __uint128_t old = 0;
    if (op->instruction->opcode == Opcode::AtomCas) {
      old = compare_and_swap(cell, pair(3), pair(5));
    } else {
      for (__uint128_t seen = 0; (seen = compare_and_swap(cell, old, pair(3))) != old;) old = seen;
    }
    write_lane(warp, op->slots[0], lane, static_cast<uint64_t>(old));
    write_lane(warp, op->slots[1], lane, static_cast<uint64_t>(old >> 64));
  }
  return op + 1;
}

template <class Space>
const Op* count_in_shared(const Op* op, Warp& warp, LaneMask lanes) {
  const bool has_result = !op->instruction->dests.empty();
  const Addresses<Space> addresses(warp, op, op->slots[has_result ? 1 : 0]);
  const Source<uint32_t> amounts(warp, op->slots[has_result ? 2 : 1]);
  auto* olds = warp.dest<uint32_t>(has_result ? op->slots[0] : RegisterLayout::kSink);
  for (const unsigned lane : SetBits(lanes)) {
    auto& cell = *reinterpret_cast<uint32_t*>(addresses.checked(lane, 4));
    olds[lane] = std::exchange(cell, cell + amounts[lane]);
  }
  return op + 1;
}

const Op* fence(const Op* op, Warp& /*warp*/, LaneMask /*lanes*/) {
  if (!op->instruction->has(Modifier::Cta)) std::atomic_thread_fence(std::memory_order_seq_cst);
  return op + 1;
}

Handler select_atomic(const Instruction& instruction) {
  return with_space<true>(instruction, [&]<class Space>() -> Handler {
    if (counts_in_shared(instruction)) return count_in_shared<Space>;
    if (instruction.type == Type::B64 && instruction.vector == 2) return swap_pair<Space>;
    return with_type<uint16_t, uint32_t, uint64_t>(
        ir::size_of(instruction.type), false,
        []<class Bits>() -> Handler { return read_modify_write<Space, Bits>; });
  });
}

}  // namespace

void reduce_atomically(const ir::Operation& reduction, std::byte* cell, uint64_t operand) {
  if (ir::size_of(reduction.type) == 8) {
    update<uint64_t>(reduction, *reinterpret_cast<uint64_t*>(cell), operand, 0, true);
  } else if (ir::size_of(reduction.type) == 2) {
    update<uint16_t>(reduction, *reinterpret_cast<uint16_t*>(cell), operand, 0, true);
  } else {
    update<uint32_t>(reduction, *reinterpret_cast<uint32_t*>(cell), operand, 0, true);
  }
}

HANDLER(Atom) { return select_atomic(instruction); }
HANDLER(AtomCas) { return select_atomic(instruction); }
HANDLER(Red) { return select_atomic(instruction); }
HANDLER(Fence) { return fence; }

}  // namespace softwarp::engine
