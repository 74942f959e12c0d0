// One host thread's record of one matrix instruction or asynchronous copy that reaches memory.
#pragma once

#include "sim/engine/launch.h"
#include "sim/engine/warp/warp.h"
#include "sim/tools/profile/counts.h"

namespace softwarp::profiler {

class CompoundSite {
 public:
  CompoundSite(const engine::Launch& launch, const engine::Op& op) : launch_(launch), op_(op) {}

  void count(const engine::Warp& warp, engine::LaneMask lanes, std::vector<uint64_t>& sectors_by_channel);
  // Adds to what other threads' sites have reported.
  void report(InstructionCounts& counts) const;

 private:
  unsigned count_sectors(const device::WarpAccess& access, const device::Footprint& footprint,
                         std::vector<uint64_t>& sectors_by_channel) const;

  const engine::Launch& launch_;
  const engine::Op& op_;
  Counts counts_;
  std::optional<Example> worst_;
};

}  // namespace softwarp::profiler
