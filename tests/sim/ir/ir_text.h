// Reads the text that ir::print writes, so that a pass can be tested with text in and text out.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::test {

// It knows all but symbols and matrix shapes. A register's letter gives its class.
ir::Function read_ir(std::string_view text);

}  // namespace softwarp::test
