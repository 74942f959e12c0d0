// Counts what a launch executes. Its memory depends on the kernel's length and the host's threads, not on how
// long the kernel runs.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "sim/tools/profile/access_site.h"
#include "sim/tools/profile/compound_site.h"

namespace softwarp::profiler {

class Counter final : public engine::Tool {
 public:
  explicit Counter(const engine::Launch& launch);

  std::unique_ptr<engine::Observer> make_observer() override;
  // Once the launch is over.
  LaunchCounts finish();

 private:
  class Counting;

  struct Entry {
    uint64_t whole = 0;  // executions by all 32 lanes, with no guard: most of them
    uint64_t others = 0, active_lanes = 0, enabled_lanes = 0;
    uint64_t divergences = 0;
    std::unique_ptr<AccessSite> site;
    std::unique_ptr<CompoundSite> compound_site;
  };
  // Each host thread has its own, so that counting needs no lock.
  struct alignas(engine::kCacheLine) Tally {
    std::vector<Entry> entries;  // by Op::number
    std::vector<uint64_t> sectors_by_channel;
  };
  // An Op's number among those that access memory, or one of these.
  static constexpr int32_t kPlain = -1, kBranch = -2, kCompound = -3;

  Tally& tally_of_this_thread();

  const engine::Launch& launch_;
  std::vector<const engine::Op*> ops_;
  std::vector<int32_t> roles_;
  int32_t accesses_ = 0;
  uint64_t opening_blocks_;
  std::mutex mutex_;
  std::map<std::thread::id, Tally> tallies_;
};

}  // namespace softwarp::profiler
