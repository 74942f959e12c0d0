// A loop that a running task shares with the workers that are free.
#pragma once

#include "cudart_shim/core/tasks/scheduler.h"

namespace softwarp::core {

// Returns when `body` has run for each index. The caller takes part, so it never waits for a busy worker.
// `body` must not throw.
void share_loop(Scheduler& scheduler, unsigned threads, uint64_t count,
                const std::function<void(uint64_t)>& body);

}  // namespace softwarp::core
