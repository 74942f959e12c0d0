// atom, red and fences: PTX ISA 9.7.13.4 to 9.7.13.6.
#include "sim/engine/interpreter/memory/atomic.h"

#include <atomic>

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/memory/spaces.h"
#include "sim/semantics/memory/atomic.h"
#include "support/host/wide_atomic.h"

namespace softwarp::engine {
namespace {

// Returns the old value. Only global memory is seen by other host threads.
template <class Bits>
Bits update(const ir::Operation& atom, Bits& cell, Bits b, bool in_global) {
  if (!in_global) return std::exchange(cell, combine(atom, cell, b, b, false));
  const std::atomic_ref<Bits> atomic(cell);
  if (atom.has(Modifier::Add) && !ir::is_float(atom.type)) return atomic.fetch_add(b);
  Bits old = atomic.load();
  while (!atomic.compare_exchange_weak(old, combine(atom, old, b, b, true))) {
  }
  return old;
}

template <class Space>
bool is_in_global(const Op* op, const Addresses<Space>& addresses, unsigned lane) {
  return op->instruction->space != ir::Space::Shared && ir::space_of(addresses[lane]) == ir::Space::Global;
}

// The vector forms, each of whose elements is atomic by itself.
template <class Space, class Bits>
const Op* update_elements(const Op* op, Warp& warp, LaneMask lanes) {
  const Instruction& atom = *op->instruction;
  const unsigned results = atom.dests.size();
  const Addresses<Space> addresses(warp, op, op->all_slots[results]);
  for (const unsigned lane : SetBits(lanes)) {
    std::array<Bits, 8> olds;
    addresses.template visit<true>(lane, atom.vector * sizeof(Bits), [&](std::byte* cells) {
      for (unsigned i = 0; i < atom.vector; ++i) {
        const Bits b = Source<Bits>(warp, op->all_slots[results + 1 + i])[lane];
        olds[i] = update(atom, reinterpret_cast<Bits*>(cells)[i], b, is_in_global(op, addresses, lane));
      }
    });
    for (unsigned i = 0; i < results; ++i) write_lane(warp, op->slots[i], lane, olds[i]);
  }
  return op + 1;
}

// The commonest operations get handlers of their own.
enum class Rule : uint8_t { AddIntegers, AddReals, Any };

template <Rule kRule, class Bits>
Bits combine_by(const ir::Operation& atom, Bits old, Bits b, Bits c, bool in_global) {
  if constexpr (kRule == Rule::AddIntegers) return old + b;
  if constexpr (kRule == Rule::AddReals) {
    // No NaN went into a sum of this size, and flushing a subnormal would not change it.
    using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;
    const Real sum = std::bit_cast<Real>(old) + std::bit_cast<Real>(b);
    if (std::abs(sum) >= Real{0x1p-99}) [[likely]] {
      return std::bit_cast<Bits>(sum);
    }
  }
  return combine(atom, old, b, c, in_global);
}

// Lanes go in order. Neighbours with one address take their turns on a copy, and change memory once.
template <class Space, class Bits, Rule kRule>
class Update {
 public:
  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    Update update(op, warp);
    const Addresses<Space>& addresses = update.addresses_;
    for (LaneMask left = lanes, run = addresses.are_equal(lanes) ? lanes : 0; left != 0; run = 0) {
      const unsigned first = std::countr_zero(left);
      for (left &= ~run; left != 0 && addresses[std::countr_zero(left)] == addresses[first]; left &= left - 1)
        run |= left & -left;
      addresses.template visit<true>(first, sizeof(Bits), [&](std::byte* cell) {
        update.apply(*reinterpret_cast<Bits*>(cell), run, is_in_global(op, addresses, first));
      });
    }
    if (!op->instruction->dests.empty())
      write_row(warp, op->slots[0], lanes, [&](unsigned lane) { return update.olds_[lane]; });
    return op + 1;
  }

 private:
  Update(const Op* op, const Warp& warp)
      : atom_(*op->instruction),
        addresses_(warp, op, op->slots[atom_.dests.size()]),
        b_(warp, op->slots[atom_.dests.size() + 1]),
        c_(warp, op->slots[atom_.dests.size() + (atom_.opcode == Opcode::AtomCas ? 2 : 1)]),
        is_alone_(warp.block().launch().has_one_worker && !atom_.has(Modifier::System)) {}

  Bits after(Bits value, LaneMask run, bool in_global) {
    for (const unsigned lane : SetBits(run))
      value = combine_by<kRule>(atom_, olds_[lane] = value, b_[lane], c_[lane], in_global);
    return value;
  }

  void apply(Bits& cell, LaneMask run, bool in_global) {
    if (!in_global || is_alone_) {
      cell = after(cell, run, in_global);
      return;
    }
    const std::atomic_ref<Bits> atomic(cell);
    if constexpr (kRule == Rule::AddIntegers) {
      const Bits old = atomic.fetch_add(after(0, run, true));
      for (const unsigned lane : SetBits(run)) olds_[lane] += old;
    } else {
      Bits old = atomic.load();
      for (Bits next = 0;
           (next = after(old, run, true)) != old && !atomic.compare_exchange_weak(old, next);) {
      }
    }
  }

  const Instruction& atom_;
  Addresses<Space> addresses_;
  Source<Bits> b_, c_;
  bool is_alone_;
  Row<Bits> olds_{};
};

// exch and cas of 128 bits, each of whose operands is two rows.
template <class Space>
const Op* swap_pair(const Op* op, Warp& warp, LaneMask lanes) {
  const Addresses<Space> addresses(warp, op, op->slots[2]);
  for (const unsigned lane : SetBits(lanes)) {
    const auto pair = [&](unsigned low) {
      return __uint128_t{Source<uint64_t>(warp, op->slots[low + 1])[lane]} << 64 |
             Source<uint64_t>(warp, op->slots[low])[lane];
    };
    __uint128_t old = 0;
    addresses.template visit<true>(lane, 16, [&](std::byte* bytes) {
      auto* cell = reinterpret_cast<__uint128_t*>(bytes);
      if (op->instruction->opcode == Opcode::AtomCas) {
        old = compare_and_swap(cell, pair(3), pair(5));
      } else {
        for (__uint128_t seen = 0; (seen = compare_and_swap(cell, old, pair(3))) != old;) old = seen;
      }
    });
    write_lane(warp, op->slots[0], lane, static_cast<uint64_t>(old));
    write_lane(warp, op->slots[1], lane, static_cast<uint64_t>(old >> 64));
  }
  return op + 1;
}

const Op* fence(const Op* op, Warp& /*warp*/, LaneMask /*lanes*/) {
  if (!op->instruction->has(Modifier::Cta)) std::atomic_thread_fence(std::memory_order_seq_cst);
  return op + 1;
}

template <class Space, class Bits>
Handler select_update(const Instruction& atom, SimdLevel simd) {
  if (atom.vector > 1) return update_elements<Space, Bits>;
  if constexpr (sizeof(Bits) >= 4) {
    if (atom.has(Modifier::Add) && !ir::is_float(atom.type))
      return compiled_for<Update<Space, Bits, Rule::AddIntegers>>(simd);
    if (atom.has(Modifier::Add) && (atom.type == Type::F32 || atom.type == Type::F64))
      return compiled_for<Update<Space, Bits, Rule::AddReals>>(simd);
  }
  return compiled::portable<Update<Space, Bits, Rule::Any>>;
}

Handler select_atomic(const Instruction& atom, SimdLevel simd) {
  return with_space<true>(atom, [&]<class Space>() -> Handler {
    if constexpr (std::is_same_v<Space, LocalSpace>) {
      return nullptr;
    } else {
      if (atom.type == Type::B64 && atom.vector == 2) return swap_pair<Space>;
      return with_type<uint16_t, uint32_t, uint64_t>(ir::size_of(atom.type), false, [&]<class Bits>() {
        return select_update<Space, Bits>(atom, simd);
      });
    }
  });
}

}  // namespace

void reduce_atomically(const ir::Operation& reduction, std::byte* cell, uint64_t operand) {
  if (ir::size_of(reduction.type) == 8) {
    update<uint64_t>(reduction, *reinterpret_cast<uint64_t*>(cell), operand, true);
  } else if (ir::size_of(reduction.type) == 2) {
    update<uint16_t>(reduction, *reinterpret_cast<uint16_t*>(cell), operand, true);
  } else {
    update<uint32_t>(reduction, *reinterpret_cast<uint32_t*>(cell), operand, true);
  }
}

HANDLER(Atom) { return select_atomic(instruction, simd); }
HANDLER(AtomCas) { return select_atomic(instruction, simd); }
HANDLER(Red) { return select_atomic(instruction, simd); }
HANDLER(Fence) { return fence; }

}  // namespace softwarp::engine
