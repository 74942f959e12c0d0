// PTX's predefined registers: PTX ISA chapter 10.
#pragma once

#include <optional>
#include <string_view>

#include "sim/ir/instruction.h"

namespace softwarp::ptx {

// From sm_80 on, the system keeps the start of a block's shared memory; cooperative groups use part of it.
constexpr uint32_t kReservedSharedSize = 1024;

// A Special or, for one that never changes here, an Immediate.
std::optional<ir::Operand> special_register(std::string_view name, ir::Type type);

}  // namespace softwarp::ptx
