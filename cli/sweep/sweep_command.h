// softwarp sweep.
#pragma once

#include "cli/run/run_command.h"

namespace softwarp::cli {

struct SweepOptions {
  RunOptions profile;  // what all points share, with {NAME} in its command
  std::vector<std::string> devices, settings, variables;
  std::string folder = "sweep";
  std::string metric, axis;
  std::optional<unsigned> jobs;
  bool fresh = false, slurm = false;
  std::vector<std::string> sbatch_options;
};

// Returns 0 if every point is ok. Throws InputError.
int run_sweep(const SweepOptions& options);

}  // namespace softwarp::cli
