#include "sim/tools/profiled_run.h"

#include "sim/exec/parallel_grid.h"
#include "support/text.h"

namespace softwarp::tools {

ProfiledRun::ProfiledRun(const exec::Launch& launch, const Options& options)
    : launch_(launch), counter_(launch.kernel()) {
  if (options.timing && launch.device->has_timing()) {
    execution_ = std::make_unique<timing::TimedGrid>(launch, &counter_, options.timeline, options.max_cycles);
  } else {
    execution_ = std::make_unique<exec::ParallelGrid>(launch, options.threads, &counter_);
  }
}

report::LaunchProfile ProfiledRun::profile() const {
  report::LaunchProfile profile;
  profile.kernel = demangle(launch_.kernel().name);
  profile.grid = launch_.grid;
  profile.block = launch_.block;
  counter_.add_to(profile);
  if (const auto* timed = dynamic_cast<const timing::TimedGrid*>(execution_.get())) {
    profile.timing = {timed->cycles(), timed->blocks_per_sm()};
  }
  return profile;
}

}  // namespace softwarp::tools
