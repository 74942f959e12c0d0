#include "sim/tools/check/tasks/timeline.h"

namespace softwarp::check {

Moment Timeline::host() const {
  const std::scoped_lock lock(mutex_);
  return host_;
}

bool Timeline::host_has_seen(const Moment& moment) const {
  const std::scoped_lock lock(mutex_);
  return host_.includes(moment);
}

void Timeline::host_learns(const Moment& moment) {
  {
    const std::scoped_lock lock(mutex_);
    host_.join(moment);
  }
  on_learning_(moment);
}

// Beyond so many chains, a job counts as coming after one that it does not come after, which may hide a race.
void Timeline::place(Job& job, Moment& moment) {
  constexpr size_t kMostChains = 256;
  const std::scoped_lock lock(mutex_);
  job.chain = 0;
  while (job.chain < kMostChains && moment.count(job.chain) != all_.count(job.chain)) ++job.chain;
  if (job.chain == kMostChains) job.chain = job.serial % kMostChains;
  all_.set_count(job.chain, all_.count(job.chain) + 1);
  moment.set_count(job.chain, all_.count(job.chain));
  job.end = moment;
}

}  // namespace softwarp::check
