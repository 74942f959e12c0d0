// Puts races between jobs, and with the host, into words.
#pragma once

#include "sim/tools/check/reporter.h"
#include "sim/tools/check/tasks/history.h"

namespace softwarp::check {

// By the order of their submission. With `is_early`, the second is ordered after the first but started before
// its end.
Defect describe_stream_race(FindingLog& log, const Allocations& allocations, const History::Past& first,
                            const History::Past& second, uint64_t address, bool is_early);
// For a job that is ordered after a free.
Defect describe_late_use(FindingLog& log, const Allocations& allocations, const History::Past& use,
                         uint64_t address);
Defect describe_host_race(FindingLog& log, const Allocations& allocations, const History::Past& past,
                          uint64_t address, bool host_writes, const HostCall& host);

}  // namespace softwarp::check
