// Accesses whose lanes each have their own address. If one is neither in the site's range nor in local
// memory, the handler does it.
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

// Indices often follow a pattern that only shows as the kernel runs, and then one access serves all lanes.
class Pattern {
 public:
  Pattern(Context& context, const Value& offsets, const Value& lanes, unsigned size)
      : lanes_(lanes), offsets_(offsets), steps_(context.lane_numbers() * offsets.like(size)) {
    const Value lane = lowest_bit(lanes);
    first_ = offsets.element(lane);
    start_ = first_ - (lane.resized(32) * first_.like(size));
  }

  const Value& first() const { return first_; }  // the offset of the first active lane
  const Value& start() const { return start_; }  // that of lane 0, if they are consecutive
  Value is_consecutive() const {
    return holds_in(offsets_.compare("eq", start_.splat(kLanes) + steps_), lanes_);
  }
  Value is_single() const { return holds_in(offsets_.compare("eq", first_.splat(kLanes)), lanes_); }

 private:
  Value lanes_, offsets_, steps_, first_, start_;
};

// AVX2 masks no smaller elements.
bool looks_for_patterns(const Context& context, const Instruction& access) {
  return access.vector == 1 && (ir::size_of(access.type) >= 4 || context.has_avx512);
}

Values load_lanes(Context& context, const Instruction& load, const Value& base, const Value& offsets,
                  const Value& lanes) {
  const auto gathered = [&] { return load_each_lane(load, base, offsets, lanes); };
  if (!looks_for_patterns(context, load)) return gathered();
  const ValueType type{8 * ir::size_of(load.type), kLanes};
  const auto widened = [&](const Value& value) { return extend(value, load.type, std::max(type.bits, 32U)); };
  const Pattern pattern(context, offsets, lanes, type.bits / 8);
  const auto consecutive = [&] {
    return Values{widened(context.builder.emit(
        type, text("call {0} @llvm.masked.load({1}, {2}, {0} zeroinitializer)", type.name(),
                   base.at(pattern.start()).typed(), lanes.as_flags().typed())))};
  };
  const auto single = [&] {
    return Values{widened(base.at(pattern.first()).load({type.bits})).splat(kLanes)};
  };
  return context.builder.either(
      pattern.is_consecutive(), consecutive,
      [&] { return context.builder.either(pattern.is_single(), single, gathered, Builder::Odds::Even); },
      Builder::Odds::Even);
}

Values store_lanes(Context& context, const Instruction& store, const Values& values, const Value& base,
                   const Value& offsets, const Value& lanes) {
  const unsigned size = ir::size_of(store.type);
  const auto one_by_one = [&] {
    store_each_lane(context, size, values, base, offsets, lanes);
    return Values{};
  };
  if (!looks_for_patterns(context, store)) return one_by_one();
  const Pattern pattern(context, offsets, lanes, size);
  const auto consecutive = [&] {
    store_masked(base.at(pattern.start()), values[0].resized(8 * size), lanes.as_flags());
    return Values{};
  };
  return context.builder.either(pattern.is_consecutive(), consecutive, one_by_one, Builder::Odds::Even);
}

// For scalar code, whose lane passes the guard.
Values access_one_lane(const Instruction& access, const Values& sources, const Value& pointer) {
  const unsigned size = ir::size_of(access.type);
  Values results;
  for (unsigned i = 0; i < access.vector; ++i) {
    const Value cell = pointer.at(i * size);
    if (access.opcode == Opcode::Load)
      results.push_back(extend(cell.load({8 * size}), access.type, std::max(8 * size, 32U)));
    if (access.opcode == Opcode::Store) cell.store(sources[1 + i].resized(8 * size));
  }
  return results;
}

Value element_of(const Value& row, const Value& lane, unsigned bits) {
  return row.at(lane * lane.like(bits / 8)).load({bits});
}

// It is common in inner loops, so it has code of its own.
bool counts_in_shared(const Instruction& atom) {
  return atom.space == ir::Space::Shared && atom.has(ir::Modifier::Add) &&
         (atom.type == ir::Type::U32 || atom.type == ir::Type::S32);
}

Values call_update(Context& context, uint32_t index, Values sources, const Value& base, const Value& offsets,
                   const Value& lanes) {
  sources[0] = offsets;
  store_operands(context, index, sources);
  const Value update = context.block.at(offsetof(CompiledBlock, update)).load(kPointer);
  context.builder.emit(
      text("call void {}(ptr %block, i32 {}, {}, {})", update.name, index, base.typed(), lanes.typed()));
  return load_results(context, index);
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

Values try_site(Context& context, uint32_t index, const Values& sources, const Value& lanes,
                const std::function<Values()>& otherwise, Builder::Odds odds) {
  const Instruction& access = context.instruction(index);
  const uint32_t site = context.plan.steps[index].site;
  const auto like_addresses = [&](const Value& scalar) {
    const Value sized = scalar.resized(sources[0].type.bits);
    return context.plan.is_scalar ? sized : sized.splat(kLanes);
  };
  const Value first = read_range(context, site, offsetof(SiteRange, first));
  const Value count = read_range(context, site, offsetof(SiteRange, count));
  const Value distances = sources[0] - like_addresses(first);
  Value is_inside =
      holds_in(is_in_range(distances, like_addresses(count), context.plan.sites[site].bytes), lanes);
  if (context.plan.is_scalar && access.is_guarded()) is_inside = is_inside & lanes.compare("ne", 0);
  const auto directly = [&] {
    const Value to_host = read_range(context, site, offsetof(SiteRange, to_host));
    const Value base = (first + to_host + access.offset).convert("inttoptr", kPointer);
    const Value offsets = distances.resized(32);
    if (ir::is_atomic(access.opcode) && (context.plan.is_scalar || !counts_in_shared(access)))
      return call_update(context, index, sources, base, offsets, lanes);
    if (context.plan.is_scalar) return access_one_lane(access, sources, base.at(distances.resized(64)));
    if (access.opcode == Opcode::Load) return load_lanes(context, access, base, offsets, lanes);
    if (access.opcode == Opcode::Store)
      return store_lanes(context, access, {sources.begin() + 1, sources.begin() + 1 + access.vector}, base,
                         offsets, lanes);
    const bool adds_evenly = context.plan.uniformity_of(access.sources[1]).is_uniform();
    return add_in_shared(context, access, adds_evenly ? sources[1].element(context.word(0)) : sources[1],
                         base, offsets, lanes);
  };
  return context.builder.either(is_inside, directly, otherwise, odds);
}

}  // namespace

Value holds_in(const Value& condition, const Value& lanes) {
  return condition.type.count == 0 ? condition : (lanes & ~condition.as_mask()).compare("eq", 0);
}

void store_masked(const Value& pointer, const Value& data, const Value& flags) {
  data.builder->emit(
      text("call void @llvm.masked.store({}, {}, {})", data.typed(), pointer.typed(), flags.typed()));
}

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

// The host's scatter instructions are no faster, and take as long for one lane as for all.
void store_each_lane(Context& context, unsigned size, const Values& values, const Value& base,
                     const Value& offsets, const Value& lanes) {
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
  const Value lanes = context.registers.lanes_of(access);
  Values sources;
  for (const ir::Operand& source : access.sources)
    sources.push_back(context.registers.read(source, context.form));
  const bool may_be_local = !ir::is_atomic(access.opcode) && context.plan.may_be_local(access);
  const auto by_handler = [&] { return call_handler(context, index, sources, lanes); };
  const auto elsewhere = [&] {
    return may_be_local ? try_local_access(context, access, sources, lanes, by_handler) : by_handler();
  };
  write_results(context, index,
                context.plan.steps[index].site == kNowhere
                    ? elsewhere()
                    : try_site(context, index, sources, lanes, elsewhere,
                               may_be_local ? Builder::Odds::Even : Builder::Odds::High));
}

}  // namespace softwarp::jit
