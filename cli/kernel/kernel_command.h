// softwarp kernel: runs one kernel with no host program.
#pragma once

#include <cstdint>

#include "cli/options.h"

namespace softwarp::cli {

struct KernelOptions : CommonOptions {
  static constexpr uint64_t kDefaultMaxCycles = 10'000'000;

  std::string file;
  std::string kernel;
  std::string grid, block;
  uint64_t dynamic_shared = 0;
  std::vector<std::string> definitions, arguments, writes, reads;
  std::optional<uint64_t> max_cycles;
  bool listing = false;
  bool timeline = false;
  bool check = false, debug = false;
};

// Returns the exit status. Throws InputError.
int run_kernel(const KernelOptions& options);

}  // namespace softwarp::cli
