#include "sim/ir/kernel.h"

#include "support/text.h"

namespace softwarp::ir {

std::string describe(const Kernel& kernel, const SourceLocation& location) {
  if (location.source_line == 0) return text("PTX line {}", location.line);
  return text("{}:{}", kernel.files.at(location.source_file), location.source_line);
}

}  // namespace softwarp::ir
