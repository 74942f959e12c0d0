#include "sim/tools/check/memory/memory_checker.h"

#include <cstring>

#include "sim/engine/events/traffic.h"
#include "sim/engine/interpreter/memory/bulk_copy.h"
#include "support/text.h"

namespace softwarp::check {
namespace {

constexpr std::string_view kReachesGlobal = "reaches global memory";

// The bytes that each of an instruction's registers has in memory.
unsigned element_size(const engine::Op& op) { return std::min(ir::size_of(op.instruction->type), 8U); }

// An offset that is out of range stays in its window, so that it is reported as one.
void fill_addresses(SimdLevel simd, Access& access, unsigned source, ir::Space space) {
  const engine::Op& op = access.op();
  const uint64_t window = ir::window_of(space);
  const uint64_t offset = source == 0 ? op.offset : 0;
  const auto fill = [&]<class Address>(const Address* __restrict row, uint64_t* __restrict addresses) {
    const Address mask = window == 0 ? ~Address{0} : ir::kWindowSize - 1;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      addresses[lane] = window + (static_cast<Address>(row[lane] + offset) & mask);
  };
  const engine::Slot slot = engine::source_slot(&op, source);
  with_vectors(simd, [&] {
    op.instruction->sources[source].type == ir::Type::U64
        ? fill(access.warp.source<uint64_t>(slot), access.addresses.data())
        : fill(access.warp.source<uint32_t>(slot), access.addresses.data());
  });
}

Access::Value stored_value(const Access& store, unsigned lane) {
  Access::Value value{};
  const unsigned size = element_size(store.op());
  for (unsigned element = 0; element < store.size / size; ++element) {
    const uint64_t bits = size == 8
                              ? engine::source_value<uint64_t>(store.warp, &store.op(), 1 + element, lane)
                              : engine::source_value(store.warp, &store.op(), 1 + element, lane);
    std::memcpy(&value[size_t{element} * size], &bits, size);
  }
  return value;
}

Access::Value loaded_value(const Access& load, unsigned lane) {
  Access::Value value{};
  if ((load.lanes >> lane & 1) != 0)
    engine::read_generic(load.warp, lane, load.addresses[lane], value.data(), load.size);
  return value;
}

bool is_all_written(const Access& access, const Part& part) {
  if (!part.storage.written || part.storage.written->is_complete()) return true;
  bool has_all = true;
  part.for_each_run(part.lanes & ~part.repeats, [&](unsigned first, uint64_t count) {
    const uint64_t offset = access.addresses[first] - part.storage.written_base;
    has_all &= part.storage.written->has_all(offset, offset + (count * access.size));
  });
  return has_all;
}

uint64_t missing_in(const Access& access, const Part& part, unsigned lane) {
  return part.storage.written->missing_in(access.addresses[lane] - part.storage.written_base, access.size);
}

void set_missing(const Access& access, const Part& part, unsigned lane, uint64_t missing) {
  part.storage.written->write(access.addresses[lane] - part.storage.written_base, access.size, missing);
}

void mark_written(const Access& access, const Part& part) {
  if (!part.storage.written || part.storage.written->is_complete()) return;
  part.for_each_run(part.lanes & ~part.repeats, [&](unsigned first, uint64_t count) {
    part.storage.written->define(access.addresses[first] - part.storage.written_base, count * access.size);
  });
}

Origin origin_of(const Access& access, unsigned lane) {
  return {&access.op(), access.addresses[lane], static_cast<uint16_t>(access.warp.index()),
          static_cast<uint16_t>(access.thread_of(lane))};
}

// Less than that may be a structure's padding.
bool lacks_a_value(uint64_t missing, unsigned size, unsigned element) {
  const unsigned unit = std::min(size, std::max(element, 4U));
  for (unsigned first = 0; first < size; first += unit) {
    if ((missing >> first & low_bits(unit)) == low_bits(unit)) return true;
  }
  return false;
}

}  // namespace

void MemoryChecker::start() {
  const engine::Launch& launch = block_.launch.launch;
  races_.start();
  block_.shared.clear();
  // The teaching ISA promises zeros.
  block_.written.reset(shared_bounds(launch, nullptr).end, launch.kernel().word_addressed);
  block_.written.define(0, launch.kernel().reserved_shared_size);
}

UndefinedValues& MemoryChecker::undefined_in(const engine::Warp& warp) {
  UndefinedValues& undefined = block_.undefined[warp.index()];
  undefined.enter(warp.frame());
  return undefined;
}

void MemoryChecker::check_single(const engine::Warp& warp, const engine::Op& op, LaneMask lanes) {
  const ir::Instruction& instruction = *op.instruction;
  Access access =
      access_of(warp, op, Access::Kind::Atomic, ir::size_of(instruction.type) * instruction.vector, lanes);
  UndefinedValues& undefined = undefined_in(warp);
  if (ir::is_load(instruction.opcode)) {
    access.kind = Access::Kind::Load;
    if (!undefined.is_clean()) undefined.define_results(op, lanes);
    if (instruction.space == ir::Space::KernelParam) return;
  } else if (ir::is_store(instruction.opcode)) {
    access.kind = Access::Kind::Store;
    access.value = [&access](unsigned lane) { return stored_value(access, lane); };
  }
  fill_addresses(block_.launch.simd, access, 0, instruction.space);
  for_each_part(block_, access, [&](const Part& part) {
    if (part.storage.shadow) races_.check(access, part);
    switch (access.kind) {
      case Access::Kind::Load: return load(access, part);
      case Access::Kind::Store: return store(access, part);
      case Access::Kind::Atomic: return update(access, part);
    }
  });
}

void MemoryChecker::load(const Access& access, const Part& part) {
  UndefinedValues& undefined = block_.undefined[access.warp.index()];
  const bool is_local = part.storage.space == ir::Space::Local;
  if (is_local ? !undefined.has_local() : is_all_written(access, part)) return;
  const unsigned size = element_size(access.op());
  for (const unsigned lane : SetBits(part.lanes)) {
    const uint64_t missing = is_local ? 0 : missing_in(access, part, lane);
    if (!is_local && missing == 0) continue;
    for (unsigned element = 0; element < access.size / size; ++element) {
      Undefined value{bits_of_bytes(missing >> element * size & low_bits(size)), origin_of(access, lane)};
      value.origin.address += uint64_t{element} * size;
      if (is_local) value = undefined.load_local(lane, value.origin.address, size);
      undefined.set(access.op().all_slots[element], lane, value);
    }
  }
}

void MemoryChecker::store(const Access& access, const Part& part) {
  UndefinedValues& undefined = block_.undefined[access.warp.index()];
  mark_written(access, part);
  if (undefined.is_clean()) return;
  const unsigned size = element_size(access.op());
  for (const unsigned lane : SetBits(part.lanes)) {
    uint64_t missing = 0;
    Origin origin;
    for (unsigned element = 0; element < access.size / size; ++element) {
      const Undefined value = undefined.get(engine::source_slot(&access.op(), 1 + element), lane);
      if (part.storage.space == ir::Space::Local)
        undefined.store_local(lane, access.addresses[lane] + (uint64_t{element} * size), size, value);
      missing |= (bytes_of_bits(value.bits) & low_bits(size)) << element * size;
      if (value.bits != 0) origin = value.origin;
    }
    if (missing == 0 || !part.storage.written) continue;
    if (part.storage.space == ir::Space::Global && lacks_a_value(missing, access.size, size)) {
      report_use(origin, access.warp, access.op(), lane, kReachesGlobal);
    } else {
      set_missing(access, part, lane, missing);
    }
  }
}

void MemoryChecker::update(const Access& access, const Part& part) {
  UndefinedValues& undefined = block_.undefined[access.warp.index()];
  if (!part.storage.written || (undefined.is_clean() && is_all_written(access, part))) return;
  const engine::Op& op = access.op();
  for (const unsigned lane : SetBits(part.lanes)) {
    const Undefined old{bits_of_bytes(missing_in(access, part, lane)), origin_of(access, lane)};
    Undefined result = op.instruction->has(ir::Modifier::Exch) ? Undefined{} : old;
    for (unsigned source = 1; source < op.instruction->sources.size(); ++source) {
      if (const Undefined operand = undefined.get(engine::source_slot(&op, source), lane); operand.bits != 0)
        result = operand;
    }
    // Compare-and-swap of a whole word is also how a lone byte or half is updated.
    const bool is_partial =
        op.instruction->opcode == ir::Opcode::AtomCas && old.bits != low_bits(uint64_t{8} * access.size);
    const bool is_spoiled = result.bits != 0 && !is_partial;
    const bool is_reported = is_spoiled && part.storage.space == ir::Space::Global;
    if (is_reported) report_use(result.origin, access.warp, op, lane, kReachesGlobal);
    set_missing(access, part, lane, is_spoiled && !is_reported ? low_bits(access.size) : 0);
    for (const engine::Slot slot : std::span(op.all_slots, op.instruction->dests.size()))
      undefined.set(slot, lane, is_reported || is_partial ? Undefined{} : old);
  }
}

LaneMask MemoryChecker::read_data(const Access& access, Missing& missing) {
  LaneMask lacking = 0;
  for_each_part(block_, access, [&](const Part& part) {
    if (part.storage.shadow) races_.check(access, part);
    for (const unsigned lane : SetBits(is_all_written(access, part) ? 0 : part.lanes)) {
      missing[lane] = missing_in(access, part, lane);
      lacking |= LaneMask{missing[lane] != 0} << lane;
    }
  });
  return lacking;
}

void MemoryChecker::write_data(const Access& access, const Missing& missing) {
  for_each_part(block_, access, [&](const Part& part) {
    if (!part.storage.shadow) return;
    races_.check(access, part);
    if (access.kind == Access::Kind::Store) mark_written(access, part);
    for (const unsigned lane : SetBits(missing == Missing{} ? 0 : part.lanes)) {
      if (missing[lane] != 0) set_missing(access, part, lane, missing[lane]);
    }
  });
}

// Tiles are often padded, so a fragment counts as undefined only if all of it is.
void MemoryChecker::check_matrix(const engine::Warp& warp, const engine::Op& op) {
  UndefinedValues& undefined = undefined_in(warp);
  const std::span dests(op.all_slots, op.instruction->dests.size());
  const bool stores = dests.empty();
  std::optional<Origin> origin;
  bool has_defined = stores && undefined.lanes(engine::source_slot(&op, 1)) != engine::kAllLanes;
  if (stores && !has_defined) origin = undefined.get(engine::source_slot(&op, 1), 0).origin;
  engine::for_each_access(warp, op, engine::kAllLanes, [&](ir::Space space, const device::WarpAccess& step) {
    Access access = access_of(warp, op, step.kind, step.size, step.lanes);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      access.addresses[lane] = step.addresses[lane] + ir::window_of(space);
    Missing missing{};
    if (stores) {
      if (origin && space == ir::Space::Global) report_use(*origin, warp, op, 0, kReachesGlobal);
      if (origin && space == ir::Space::Shared) missing.fill(low_bits(step.size));
      return write_data(access, missing);
    }
    has_defined |= read_data(access, missing) != step.lanes;
    if (!origin) origin = origin_of(access, 0);
  });
  if (op.instruction->opcode == ir::Opcode::Wgmma) has_defined = true;
  if (has_defined && undefined.is_clean()) return;
  for (const engine::Slot slot : dests) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      undefined.set(slot, lane, has_defined || !origin ? Undefined{} : Undefined{~uint64_t{0}, *origin});
  }
}

void MemoryChecker::copy(const Access& from, Access& to) {
  Missing missing{};
  for (const unsigned lane : SetBits(read_data(from, missing))) {
    if (ir::space_of(to.addresses[lane]) != ir::Space::Global || !lacks_a_value(missing[lane], from.size, 4))
      continue;
    report_use(origin_of(from, lane), to.warp, to.op(), to.thread_of(lane), kReachesGlobal);
    missing[lane] = 0;
  }
  to.value = [&from](unsigned lane) { return loaded_value(from, lane); };
  write_data(to, missing);
}

void MemoryChecker::check_copy(const engine::Warp& warp, const engine::Op& op, LaneMask lanes) {
  const unsigned size = 4 * op.instruction->vector;
  Access from = access_of(warp, op, Access::Kind::Load, size, 0);
  Access to = access_of(warp, op, Access::Kind::Store, size, 0);
  fill_addresses(block_.launch.simd, to, 0, ir::Space::Shared);
  fill_addresses(block_.launch.simd, from, 1, ir::Space::Global);
  const uint32_t* counts = warp.source<uint32_t>(engine::source_slot(&op, 2));
  for (; lanes != 0; lanes &= ~to.lanes) {
    const uint32_t count = counts[std::countr_zero(lanes)];
    to.lanes = 0;
    for (const unsigned lane : SetBits(lanes)) to.lanes |= LaneMask{counts[lane] == count} << lane;
    from.size = std::clamp(count, 1U, size);
    from.lanes = count == 0 ? 0 : to.lanes;
    copy(from, to);
  }
}

void MemoryChecker::check_bulk_copy(const engine::Warp& warp, const engine::Op& op, unsigned lane) {
  constexpr unsigned kChunk = engine::BulkCopy::kChunkBytes;
  const engine::BulkCopy bulk({warp, &op, lane});
  const bool loads = op.instruction->opcode == ir::Opcode::BulkLoad;
  const uint64_t other_window = op.instruction->opcode == ir::Opcode::BulkSend ? ir::kSharedWindow : 0;
  Access from = access_of(warp, op, Access::Kind::Load, kChunk, 0);
  Access to = access_of(
      warp, op, ir::is_reduction(*op.instruction) ? Access::Kind::Atomic : Access::Kind::Store, kChunk, 0);
  from.only_thread = to.only_thread = lane;
  from.addresses = to.addresses = {};
  unsigned count = 0;
  unsigned inside = 0;
  const auto flush = [&] {
    from.size = std::max(inside, 1U);
    from.lanes = inside == 0 ? 0 : low_bits(count);
    to.size = loads ? kChunk : from.size;
    to.lanes = loads ? low_bits(count) : from.lanes;
    copy(from, to);
    count = 0;
  };
  bulk.for_each_target([&](auto place) {
    bulk.for_each_chunk([&](const engine::BulkCopy::Chunk& chunk) {
      if (count == kLanes || chunk.inside != inside) flush();
      inside = chunk.inside;
      (loads ? to : from).addresses[count] = ir::kSharedWindow + place(chunk.shared);
      (loads ? from : to).addresses[count++] = other_window + chunk.other;
    });
  });
  flush();
}

void MemoryChecker::check_mbarrier(const engine::Warp& warp, const engine::Op& op, unsigned lane) {
  const bool writes = op.instruction->opcode == ir::Opcode::MbarrierInit;
  Access access = access_of(warp, op, writes ? Access::Kind::Store : Access::Kind::Load,
                            sizeof(engine::Mbarrier), 1U << lane);
  fill_addresses(block_.launch.simd, access, 0, op.instruction->space);
  Missing missing{};
  writes ? write_data(access, missing) : void(read_data(access, missing));
}

void MemoryChecker::check_map_copy(const engine::Warp& warp, const engine::Op& op, unsigned lane) {
  Access access = access_of(warp, op, Access::Kind::Store, 4, engine::kAllLanes);
  access.only_thread = lane;
  for (unsigned word = 0; word < kLanes; ++word)
    access.addresses[word] = engine::source_address(warp, &op, 0, lane) + (uint64_t{4} * word);
  write_data(access, {});
}

void MemoryChecker::report_use(const Origin& origin, const engine::Warp& warp, const engine::Op& op,
                               unsigned lane, std::string_view use) {
  Reporter& reporter = block_.launch.reporter;
  const bool is_shuffle = origin.op->instruction->opcode == ir::Opcode::Shfl;
  reporter.add(is_shuffle ? Defect::Kind::SyncMask : Defect::Kind::Uninitialized, *origin.op, &op,
               [&](Defect& defect) {
                 defect.message =
                     is_shuffle ? text("a shuffle reads lane {}, which takes no part in it, and the value {}",
                                       origin.address, use)
                                : text("nothing has written a value at {}, and what is read there {}",
                                       reporter.describe_address(origin.address), use);
                 defect.events = {reporter.event(
                     *origin.op, {warp.block().number(), origin.warp, origin.lane},
                     is_shuffle ? "shuffle" : describe_access(*origin.op->instruction, false))};
                 if (origin.op != &op)
                   defect.events.push_back(reporter.event(op, Actor::in(warp, lane), "use"));
                 if (!is_shuffle) attach_memory(block_.launch, defect, origin.address);
               });
}

}  // namespace softwarp::check
