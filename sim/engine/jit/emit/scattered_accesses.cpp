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

// What differs between accesses of one kind is a value, so that one piece of code can serve them all.
struct Operands {
  Value number, offset, range, latest, lanes;
  Values sources;

  Values in_a_row() const {
    Values all = {number, offset, range, latest, lanes};
    all.insert(all.end(), sources.begin(), sources.end());
    return all;
  }
  static Operands from_row(const Values& all) {
    return {all[0], all[1], all[2], all[3], all[4], {all.begin() + 5, all.end()}};
  }
};

class ScatteredAccess : Operands {
 public:
  ScatteredAccess(Context& context, uint32_t index, Operands operands)
      : Operands(std::move(operands)), context_(context), index_(index) {}

  Values emit() {
    const bool may_be_local = !ir::is_atomic(access_.opcode) && plan_.may_be_local(access_);
    const auto by_handler = [&] { return call_handler(context_, index_, number, sources, lanes); };
    const auto elsewhere = [&] {
      return may_be_local ? try_local_access(context_, access_, offset, sources, lanes, by_handler)
                          : by_handler();
    };
    if (plan_.steps[index_].site == kNowhere) return elsewhere();

    const Value first = read_field(range, offsetof(SiteRange, first));
    const Value distances = sources[0] - like_addresses(first);
    const Value count = like_addresses(read_field(range, offsetof(SiteRange, count)));
    Value is_inside = holds_in(is_in_range(distances, count, site().bytes), lanes);
    if (plan_.is_scalar && access_.is_guarded()) is_inside = is_inside & lanes.compare("ne", 0);
    const auto directly = [&] {
      base_ =
          (first + read_field(range, offsetof(SiteRange, to_host)) + offset).convert("inttoptr", kPointer);
      offsets_ = distances.resized(32);
      if (ir::is_atomic(access_.opcode)) return counts_in_shared() ? count_in_shared() : update();
      if (plan_.is_scalar) return access_one_lane();
      return access_.opcode == Opcode::Load ? load() : store();
    };
    return builder_.either(is_inside, directly, elsewhere,
                           may_be_local ? Builder::Odds::Even : Builder::Odds::High);
  }

 private:
  const AccessSite& site() const { return plan_.sites[plan_.steps[index_].site]; }

  Value like_addresses(const Value& scalar) const {
    const Value sized = scalar.resized(sources[0].type.bits);
    return plan_.is_scalar ? sized : sized.splat(kLanes);
  }

  Value widened(const Value& loaded) const { return extend(loaded, access_.type, std::max(8 * size_, 32U)); }
  // AVX2 masks no smaller elements.
  bool looks_for_patterns() const { return access_.vector == 1 && (size_ >= 4 || context_.has_avx512); }

  Value start_of_stream(const Pattern& pattern) const {
    Value start = base_.at(pattern.start());
    prefetch(context_, site(), latest, {{start}, size_, 0, (kLanes - 1) * size_});
    return start;
  }

  Values load() const {
    const auto gathered = [&] { return load_each_lane(access_, base_, offsets_, lanes); };
    if (!looks_for_patterns()) return gathered();
    const ValueType type{8 * size_, kLanes};
    const Pattern pattern(context_, offsets_, lanes, size_);
    const auto consecutive = [&] {
      return Values{widened(
          builder_.emit(type, text("call {0} @llvm.masked.load({1}, {2}, {0} zeroinitializer)", type.name(),
                                   start_of_stream(pattern).typed(), lanes.as_flags().typed())))};
    };
    const auto single = [&] {
      return Values{widened(base_.at(pattern.first()).load({type.bits})).splat(kLanes)};
    };
    const auto otherwise = [&] {
      return builder_.either(pattern.is_single(), single, gathered, Builder::Odds::Even);
    };
    return builder_.either(pattern.is_consecutive(), consecutive, otherwise, Builder::Odds::Even);
  }

  Values store() const {
    const Values values(sources.begin() + 1, sources.begin() + 1 + access_.vector);
    const auto one_by_one = [&] {
      store_each_lane(context_, size_, values, base_, offsets_, lanes);
      return Values{};
    };
    if (!looks_for_patterns()) return one_by_one();
    const Pattern pattern(context_, offsets_, lanes, size_);
    const auto consecutive = [&] {
      store_masked(start_of_stream(pattern), values[0].resized(8 * size_), lanes.as_flags());
      return Values{};
    };
    return builder_.either(pattern.is_consecutive(), consecutive, one_by_one, Builder::Odds::Even);
  }

  Values access_one_lane() const {
    Values results;
    for (unsigned i = 0; i < access_.vector; ++i) {
      const Value cell = base_.at(offsets_).at(i * size_);
      if (access_.opcode == Opcode::Load) results.push_back(widened(cell.load({8 * size_})));
      if (access_.opcode == Opcode::Store) cell.store(sources[1 + i].resized(8 * size_));
    }
    return results;
  }

  Values update() const {
    Values rows = sources;
    rows[0] = offsets_;
    store_operands(context_, index_, rows);
    const Value function = context_.block.at(offsetof(CompiledBlock, update)).load(kPointer);
    builder_.emit(text("call void {}(ptr %block, {}, {}, {})", function.name, number.typed(), base_.typed(),
                       lanes.typed()));
    return load_results(context_, index_);
  }

  // It is common in inner loops, so it has code of its own.
  bool counts_in_shared() const {
    return !plan_.is_scalar && access_.space == ir::Space::Shared && access_.has(ir::Modifier::Add) &&
           is_one_of(access_.type, {ir::Type::U32, ir::Type::S32});
  }

  // One host thread owns the block, so this needs no lock.
  Values count_in_shared() const {
    const bool is_even = plan_.uniformity_of(access_.sources[1]).is_uniform();
    const bool is_wanted = !access_.dests.empty() && plan_.is_read(access_.dests[0]);
    const Value amount = sources[1].element(context_.word(0));
    context_.scratch_row(0).store(offsets_);
    if (!is_even) context_.scratch_row(1).store(sources[1]);
    builder_.for_each_lane(lanes, [&](const Value& lane) {
      const Value cell = base_.at(element_of(context_.scratch_row(0), lane, 32));
      const Value old = cell.load(kWord);
      cell.store(old + (is_even ? amount : element_of(context_.scratch_row(1), lane, 32)));
      if (is_wanted) context_.scratch_row(2).at(lane << 2).store(old);
    });
    return access_.dests.empty() ? Values{} : Values{context_.scratch_row(2).load(offsets_.type)};
  }

  Context& context_;
  uint32_t index_;
  Builder& builder_ = context_.builder;
  const Plan& plan_ = context_.plan;
  const Instruction& access_ = context_.instruction(index_);
  const unsigned size_ = ir::size_of(access_.type);
  Value base_, offsets_;  // once the addresses are known to be in range
};

}  // namespace

void emit_scattered_access(Context& context, uint32_t index) {
  const Instruction& access = context.instruction(index);
  const uint32_t site = context.plan.steps[index].site;
  Operands operands{.number = context.word(index),
                    .offset = context.builder.constant(kLong, access.offset),
                    .range = site == kNowhere ? context.block : range_of(context, site),
                    .latest = site == kNowhere ? context.warp : latest_of(context, context.plan.sites[site]),
                    .lanes = context.registers.lanes_of(access),
                    .sources = {}};
  for (const ir::Operand& source : access.sources)
    operands.sources.push_back(context.registers.read(source, context.form));
  const auto emit = [&](const Values& row) {
    return ScatteredAccess(context, index, Operands::from_row(row)).emit();
  };
  write_results(context, index,
                context.plan.outlines_accesses ? context.builder.outline(operands.in_a_row(), emit)
                                               : emit(operands.in_a_row()));
}

}  // namespace softwarp::jit
