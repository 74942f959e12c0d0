// What the parts of the code generator share.
#pragma once

#include <cstddef>

#include "sim/engine/jit/emit/registers.h"
#include "sim/engine/jit/state.h"

namespace softwarp::jit {

struct Context {
  Context(const Plan& of, SimdLevel level) : plan(of), simd(level) {}

  const ir::Instruction& instruction(uint32_t index) const { return plan.function().code[index]; }
  Value word(uint64_t value) { return builder.constant(kWord, value); }
  Value scratch_row(size_t operand) const {
    return block.at(static_cast<int64_t>(sizeof(CompiledBlock) + scratch_slot(operand)));
  }
  Value alive() const { return warp.at(offsetof(CompiledWarp, alive)).load(kWord); }
  // Unless it holds, the interpreter goes on from the last checkpoint.
  void assume(const Value& condition) {
    builder.expect(condition, side_exit);
    uses_side_exit = true;
  }

  const Plan& plan;
  SimdLevel simd;
  Builder builder;
  const Value block = builder.named(kPointer, "%block");
  const Value warp = builder.named(kPointer, "%warp");
  Registers registers{plan, block, warp};
  Builder::Label side_exit;
  bool uses_side_exit = false;
};

// A handler's operands, as vectors. Those that it finds among the program's constants are left empty.
Values read_for_handler(Context& context, uint32_t index);
// Gives the instruction's results.
Values call_handler(Context& context, uint32_t index, const Values& sources, const Value& lanes);
void write_results(Context& context, uint32_t index, const Values& results);

// Each of these makes the code for one instruction.
void emit_instruction(Context& context, uint32_t index);  // any but those that end a segment
void emit_collective(Context& context, uint32_t index);
void emit_scattered_access(Context& context, uint32_t index);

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
// Stores lane by lane, in order, at 32-bit offsets from `base`.
void store_each_lane(Context& context, const ir::Instruction& store, const Values& values, const Value& base,
                     const Value& offsets, const Value& lanes);

}  // namespace softwarp::jit
