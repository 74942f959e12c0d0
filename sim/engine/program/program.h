// A kernel decoded for the interpreter.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/engine/program/op.h"
#include "sim/engine/program/register_layout.h"
#include "sim/ir/analysis/control_flow.h"
#include "sim/ir/kernel.h"
#include "support/host/simd.h"

namespace softwarp::engine {

// One function of the kernel.
struct Routine {
  const ir::Function* function = nullptr;
  std::vector<Op> ops;                    // one for each instruction; none if the function is external
  std::vector<Slot> slots;                // those of all Ops
  std::unique_ptr<ir::ControlFlow> flow;  // null if the function is external
  RegisterLayout registers;
  uint32_t least_frame_size = 0;  // of a card's stack
};

// Immutable, so any number of launches and host threads can share it.
class Program {
 public:
  using VariableAddress = std::function<uint64_t(uint64_t variable)>;

  // With `keeps_registers`, each holds its last value to the end, for a debugger.
  Program(std::shared_ptr<const ir::Kernel> kernel, const VariableAddress& address_of, SimdLevel simd,
          bool keeps_registers = false);

  const ir::Kernel& kernel() const { return *kernel_; }
  const Routine& entry() const { return routines_.front(); }
  const std::vector<Routine>& routines() const { return routines_; }
  // For want of a compiler's count: from the values that are live at once.
  int64_t estimated_registers() const;
  // No less than a card's stack needs without recursion and alloca, which is what its driver provides
  // unasked.
  uint64_t most_static_stack() const { return most_static_stack_; }
  const Routine* routine_at(uint64_t function_address) const;  // null if there is none
  // Of the function that holds it.
  const Routine& routine_of(const Op& op) const;
  std::byte* constants() const { return constants_.data(); }

 private:
  std::shared_ptr<const ir::Kernel> kernel_;
  std::vector<Routine> routines_;
  std::unordered_map<uint64_t, const Routine*> by_address_;
  RowBuffer constants_;
  uint64_t most_static_stack_ = 0;
};

}  // namespace softwarp::engine
