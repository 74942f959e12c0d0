// softwarp run and softwarp profile.
#pragma once

#include "cli/options.h"

namespace softwarp::cli {

struct RunOptions : CommonOptions {
  bool profile = false;
  bool no_timing = false;
  std::vector<std::string> command;
};

// Becomes the program, so its output, signals and exit status are its own. Returns only if it cannot start,
// with the status that a shell would give. Throws InputError.
int run_program(const RunOptions& options);

}  // namespace softwarp::cli
