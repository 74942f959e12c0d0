// How large input may be. docs/reference/limits.md sets these beside the sizes of real programs.
#pragma once

#include <cstdint>
#include <string_view>

namespace softwarp {

struct Limit {
  uint64_t most;
  std::string_view unit;

  // Throws InputError if `subject` has more than that.
  void check(uint64_t amount, std::string_view subject) const;
};

constexpr Limit kModuleSize{1 << 30, "bytes of device code"};
constexpr Limit kFunctionSize{64 << 20, "bytes of PTX"};
constexpr Limit kRegisters{1 << 20, "registers"};
constexpr Limit kNumberedNames{1 << 16, "numbered names"};
constexpr Limit kConstants{1 << 22, "different constants"};
constexpr Limit kNesting{200, "levels of nesting"};
constexpr Limit kOperators{1000, "operators and brackets in one operand"};
constexpr Limit kAssemblySize{16 << 20, "bytes of assembly"};
constexpr Limit kDeviceFileSize{1 << 20, "bytes"};
constexpr Limit kPipedSize{1 << 30, "bytes from a pipe or device"};
constexpr Limit kGraphNesting{1000, "levels of graphs within graphs"};

}  // namespace softwarp
