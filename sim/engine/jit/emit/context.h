// What the parts of the code generator share.
#pragma once

#include <cstddef>
#include <utility>

#include "sim/engine/jit/emit/registers.h"
#include "sim/engine/jit/state.h"

namespace softwarp::jit {

struct Context {
  explicit Context(const Plan& of) : plan(of) {}

  const ir::Instruction& instruction(uint32_t index) const { return plan.function().code[index]; }
  Value word(uint64_t value) { return builder.constant(kWord, value); }
  Value scratch_row(size_t operand) const {
    return block.at(static_cast<int64_t>(sizeof(CompiledBlock) + scratch_slot(operand)));
  }
  Value field(size_t offset) const { return warp.at(static_cast<int64_t>(offset)); }
  Value alive() const { return field(offsetof(CompiledWarp, alive)).load(kWord); }
  Value lane_numbers() { return builder.constants({32, kLanes}, std::identity{}); }
  // Unless it holds, the interpreter goes on from the last checkpoint.
  void assume(const Value& condition) {
    builder.expect(condition, side_exit);
    uses_side_exit = true;
  }
  // Such assumptions share one test, before anything lasting depends on them.
  void assume_for_now(const Value& condition) { untested = untested & condition; }
  void test_assumptions() {
    if (untested.known != 1) assume(std::exchange(untested, untested.like(1)));
  }

  const Plan& plan;
  const bool has_avx512 = plan.geometry.simd == SimdLevel::Avx512;
  // In which to read an operand for all running lanes.
  const unsigned form = plan.is_scalar ? 0 : kWholeWarp;
  Builder builder;
  const Value block = builder.named(kPointer, "%block");
  const Value warp = builder.named(kPointer, "%warp");
  Registers registers{plan, block, warp};
  Builder::Label side_exit;
  bool uses_side_exit = false;
  Value untested = builder.constant({1}, 1);
};

// A handler's operands, in the context's form. Those that it finds among the program's constants are left
// empty.
Values read_for_handler(Context& context, uint32_t index);
// To and from the scratch rows.
void store_row(Context& context, const Value& row, const Value& value);
void store_operands(Context& context, uint32_t index, const Values& sources);
Values load_results(Context& context, uint32_t index);
// Gives the instruction's results.
// `number` is the index of this instruction, or of any like it.
Values call_handler(Context& context, uint32_t index, const Value& number, const Values& sources,
                    const Value& lanes);
void write_results(Context& context, uint32_t index, const Values& results);

// Each of these makes the code for one instruction.
void emit_instruction(Context& context, uint32_t index);  // any but those that end a segment
void emit_event(Context& context, uint32_t index);        // if it raises one
void emit_collective(Context& context, uint32_t index);
void emit_scattered_access(Context& context, uint32_t index);
void emit_frame_access(Context& context, const ir::Instruction& access, uint32_t place);

// Makes a load or store in local memory if all its addresses are valid there, and else gives `otherwise()`.
// `distance` stands for the instruction's offset.
Values try_local_access(Context& context, const ir::Instruction& access, const Value& distance,
                        const Values& sources, const Value& lanes, const std::function<Values()>& otherwise);

// Loads and stores at affine addresses.
class AffineAccesses {
 public:
  explicit AffineAccesses(Context& context) : context_(context) {}
  void emit(uint32_t index);

 private:
  Values locate(uint32_t site, const Value& lanes);

  Context& context_;
  std::map<uint32_t, Values> hosts_;  // by site: the host's address for each group's first lane
};

// The value that a type's low bits stand for, in `bits` bits.
inline Value extend(const Value& value, ir::Type type, unsigned bits) {
  return value.resized(8 * ir::size_of(type)).resized(bits, ir::is_signed(type));
}

// The address of a site's SiteRange.
Value range_of(Context& context, uint32_t site);
inline Value read_field(const Value& range, size_t field) {
  return range.at(static_cast<int64_t>(field)).load(kLong);
}

// Memory that groups of lanes stream through, `stride` bytes apart. Each group reaches from `lowest` to
// `highest` bytes past its host address.
struct Stream {
  Values hosts;
  int64_t stride, lowest, highest;
};
// `latest` is the address of the site's field of that name.
void prefetch(Context& context, const AccessSite& site, const Value& latest, const Stream& stream);
inline Value latest_of(Context& context, const AccessSite& site) {
  return context.field(site.latest == kNowhere ? 0 : site.latest);
}
Value element_of(const Value& row, const Value& lane, unsigned bits);
// Gives 0 in the other lanes.
Value gather(const Value& pointers, unsigned bits, const Value& lanes);
// Whether addresses lie in a site's range, given how far they are from its first.
Value is_in_range(const Value& distance, const Value& count, unsigned bytes);
// Whether a truth value, or a vector of them, holds in all of `lanes`.
Value holds_in(const Value& condition, const Value& lanes);
// Stores the low `size` bytes of each value, lane by lane and in order, at 32-bit offsets from `base`.
void store_each_lane(Context& context, unsigned size, const Values& values, const Value& base,
                     const Value& offsets, const Value& lanes);
void store_masked(const Value& pointer, const Value& data, const Value& flags);

}  // namespace softwarp::jit
