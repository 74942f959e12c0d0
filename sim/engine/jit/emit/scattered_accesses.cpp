// Accesses whose lanes each have their own address. If one is outside the site's range, the handler does it.
#include "sim/engine/jit/emit/context.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Opcode;

// The host gathers whole words only. The range starts on one.
Values load_each_lane(const Instruction& load, const Value& base, const Value& offsets, const Value& lanes) {
  const unsigned size = ir::size_of(load.type);
  Values results;
  for (unsigned i = 0; i < load.vector; ++i) {
    if (size >= 4) {
      results.push_back(gather(base.at(i * size).at(offsets), 8 * size, lanes));
      continue;
    }
    const Value own = offsets + (i * size);
    const Value words = gather(base.at(own & ~uint64_t{3}), 32, lanes);
    results.push_back(extend(words >> ((own & 3) << 3), load.type, 32));
  }
  return results;
}

Value element_of(const Value& row, const Value& lane, unsigned bits) {
  return row.at(lane * lane.like(bits / 8)).load({bits});
}

// One host thread owns the block, so this needs no lock.
Values add_in_shared(Context& context, const Instruction& atom, const Value& amounts, const Value& base,
                     const Value& offsets, const Value& lanes) {
  const bool is_row = amounts.type.count != 0;
  const bool is_wanted = !atom.dests.empty() && context.plan.is_read(atom.dests[0]);
  context.scratch_row(0).store(offsets);
  if (is_row) context.scratch_row(1).store(amounts);
  context.builder.for_each_bit(lanes, [&](const Value& lane) {
    const Value cell = base.at(element_of(context.scratch_row(0), lane, 32));
    const Value old = cell.load(kWord);
    cell.store(old + (is_row ? element_of(context.scratch_row(1), lane, 32) : amounts));
    if (is_wanted) context.scratch_row(2).at(lane << 2).store(old);
  });
  return atom.dests.empty() ? Values{} : Values{context.scratch_row(2).load(offsets.type)};
}

}  // namespace

Value gather(const Value& pointers, unsigned bits, const Value& lanes) {
  const ValueType type{bits, kLanes};
  return pointers.builder->emit(type, text("call {0} @llvm.masked.gather({1}, {2}, {0} zeroinitializer)",
                                           type.name(), pointers.typed(), lanes.as_flags().typed()));
}

Value range_field(Context& context, uint32_t site, size_t field) {
  const size_t offset =
      sizeof(CompiledBlock) + context.plan.scratch_size + (site * sizeof(SiteRange)) + field;
  return context.block.at(static_cast<int64_t>(offset));
}

// Rotating makes a misaligned distance huge.
Value is_in_range(const Value& distance, const Value& count, unsigned bytes) {
  return distance.intrinsic("fshr", {distance, distance.like(std::countr_zero(bytes))}).compare("ult", count);
}

void store_each_lane(Context& context, const Instruction& store, const Values& values, const Value& base,
                     const Value& offsets, const Value& lanes) {
  const unsigned size = ir::size_of(store.type);
  if (context.simd == SimdLevel::Avx512 && size >= 4 && values.size() == 1) {
    return context.builder.emit(text("call void @llvm.masked.scatter({}, {}, {})", values[0].typed(),
                                     base.at(offsets).typed(), lanes.as_flags().typed()));
  }
  context.scratch_row(0).store(offsets);
  for (size_t i = 0; i < values.size(); ++i) context.scratch_row(1 + i).store(values[i]);
  context.builder.for_each_bit(lanes, [&](const Value& lane) {
    const Value to = base.at(element_of(context.scratch_row(0), lane, 32));
    for (unsigned i = 0; i < values.size(); ++i)
      to.at(i * size).store(
          element_of(context.scratch_row(1 + i), lane, values[i].type.bits).resized(8 * size));
  });
}

void emit_scattered_access(Context& context, uint32_t index) {
  const Instruction& access = context.instruction(index);
  const uint32_t site = context.plan.steps[index].site;
  const Value lanes = context.registers.lanes_of(access);
  Values sources;
  for (const ir::Operand& source : access.sources)
    sources.push_back(context.registers.read(source, kWholeWarp));
  const bool adds_evenly =
      access.sources.size() > 1 && context.plan.uniformity_of(access.sources[1]).is_uniform();

  const unsigned bits = sources[0].type.bits;
  const Value first = read_range(context, site, offsetof(SiteRange, first));
  const Value count = read_range(context, site, offsetof(SiteRange, count));
  const Value distances = sources[0] - first.resized(bits).splat(kLanes);
  const Value inside =
      is_in_range(distances, count.resized(bits).splat(kLanes), context.plan.sites[site].bytes);
  const auto directly = [&] {
    const Value to_host = read_range(context, site, offsetof(SiteRange, to_host));
    const Value base = (first + to_host + access.offset).convert("inttoptr", kPointer);
    const Value offsets = distances.resized(32);
    if (access.opcode == Opcode::Load) return load_each_lane(access, base, offsets, lanes);
    if (access.opcode != Opcode::Store) {
      const Value amounts = adds_evenly ? sources[1].element(context.word(0)) : sources[1];
      return add_in_shared(context, access, amounts, base, offsets, lanes);
    }
    store_each_lane(context, access, {sources.begin() + 1, sources.begin() + 1 + access.vector}, base,
                    offsets, lanes);
    return Values{};
  };
  write_results(context, index,
                context.builder.either((lanes & ~inside.as_mask()).compare("eq", 0), directly,
                                       [&] { return call_handler(context, index, sources, lanes); }));
}

}  // namespace softwarp::jit
