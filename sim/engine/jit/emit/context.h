// What the parts of the code generator share.
#pragma once

#include <cstddef>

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
};

// A handler's operands, in the context's form. Those that it finds among the program's constants are left
// empty.
Values read_for_handler(Context& context, uint32_t index);
// To and from the scratch rows.
void store_operands(Context& context, uint32_t index, const Values& sources);
Values load_results(Context& context, uint32_t index);
// Gives the instruction's results.
Values call_handler(Context& context, uint32_t index, const Values& sources, const Value& lanes);
void write_results(Context& context, uint32_t index, const Values& results);

// Each of these makes the code for one instruction.
void emit_instruction(Context& context, uint32_t index);  // any but those that end a segment
void emit_collective(Context& context, uint32_t index);
void emit_scattered_access(Context& context, uint32_t index);
void emit_frame_access(Context& context, const ir::Instruction& access, uint32_t place);

// Makes a load or store in local memory if all its addresses are valid there, and else gives `otherwise()`.
Values try_local_access(Context& context, const ir::Instruction& access, const Values& sources,
                        const Value& lanes, const std::function<Values()>& otherwise);

// Loads and stores at affine addresses.
class AffineAccesses {
 public:
  explicit AffineAccesses(Context& context) : context_(context) {}
  void emit(uint32_t index);

 private:
  Values locate(uint32_t site, const Value& lanes);
  void prefetch(uint32_t site);

  Context& context_;
  std::map<uint32_t, Values> hosts_;  // by site: the host's address for each group's first lane
};

// The value that a type's low bits stand for, in `bits` bits.
inline Value extend(const Value& value, ir::Type type, unsigned bits) {
  return value.resized(8 * ir::size_of(type)).resized(bits, ir::is_signed(type));
}

// A field of a site's SiteRange.
Value range_field(Context& context, uint32_t site, size_t field);
inline Value read_range(Context& context, uint32_t site, size_t field) {
  return range_field(context, site, field).load(kLong);
}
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
