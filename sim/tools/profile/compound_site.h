// One host thread's record of one matrix instruction or asynchronous copy that reaches memory.
#pragma once

#include "sim/engine/launch.h"
#include "sim/engine/warp/warp.h"
#include "sim/tools/profile/counts.h"

namespace softwarp::tools {

class CompoundSite {
 public:
  CompoundSite(const exec::Launch& launch, const exec::Op& op) : launch_(launch), op_(op) {}

  void count(const exec::Warp& warp, exec::LaneMask lanes, std::vector<uint64_t>& sectors_by_channel);
  // Adds to what other threads' sites have reported.
  void report(InstructionCounts& counts) const;

 private:
  unsigned count_sectors(const device::WarpAccess& access, const device::Footprint& footprint,
                         std::vector<uint64_t>& sectors_by_channel) const;

  const exec::Launch& launch_;
  const exec::Op& op_;
  Counts counts_;
  std::optional<Example> worst_;
};

}  // namespace softwarp::tools
