// Puts races, and missing fences, into words.
#pragma once

#include "sim/tools/check/access.h"

namespace softwarp::check {

struct Conflict {
  const Access& access;  // the later one
  unsigned lane;
  uint64_t address;
  Record earlier;
  bool earlier_wrote;
  Scope distance;
};

void report_race(Shard& shard, const Conflict& conflict);
void report_stale_read(Shard& shard, const Conflict& conflict);
void report_missing_proxy_fence(Shard& shard, const Conflict& conflict);
void report_narrow_fence(Shard& shard, const Conflict& conflict);
void report_hearsay(Shard& shard, const Conflict& conflict);
// For an access to the shared memory of a block that nothing keeps from exiting.
void report_late_visit(Shard& shard, Record visit, uint64_t address);
void report_missing_acquire(Shard& shard, const Conflict& conflict);
// With an earlier shard's access, of which only the place is known.
void report_race_across(Shard& shard, uint64_t address, const Touch& earlier, const Touch& later,
                        std::optional<Actor> actor);

}  // namespace softwarp::check
