// Small pieces of code that several kinds of access share.
#include "sim/engine/jit/emit/context.h"
#include "support/text.h"

namespace softwarp::jit {

Value element_of(const Value& row, const Value& lane, unsigned bits) {
  return row.at(lane * lane.like(bits / 8)).load({bits});
}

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

Value range_of(Context& context, uint32_t site) {
  const size_t offset = sizeof(CompiledBlock) + context.plan.scratch_size + (site * sizeof(SiteRange));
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
  context.builder.for_each_lane(lanes, [&](const Value& lane) {
    const Value to = base.at(element_of(context.scratch_row(0), lane, 32));
    for (unsigned i = 0; i < values.size(); ++i)
      to.at(i * size).store(
          element_of(context.scratch_row(1 + i), lane, values[i].type.bits).resized(8 * size));
  });
}

}  // namespace softwarp::jit
