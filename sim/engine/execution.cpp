#include "sim/engine/execution.h"

#include <algorithm>
#include <thread>

#include "support/host/float_environment.h"
#include "support/text.h"

namespace softwarp::engine {

Execution::Progress Execution::run_slice() {
  constexpr int kMostSlicesWhileFailing = 256;
  if (failed_ || (is_failing_ && ++slices_while_failing_ > kMostSlicesWhileFailing)) return Progress::Drained;
  const DefaultFloatEnvironment float_environment;
  try {
    return advance();
  } catch (const Fault& fault) {
    fail_soon(fault);
  } catch (const std::bad_alloc&) {
    if (!is_failing_.exchange(true)) {
      fault_.emplace(Fault::Kind::Trap,
                     text("the host ran out of memory in kernel {}", demangle(launch_.kernel().name)));
    }
  }
  failed_ = true;
  return Progress::Drained;
}

void Execution::fail_soon(const Fault& fault) {
  if (!is_failing_.exchange(true)) fault_ = fault;
}

void Execution::run_to_end(unsigned threads) {
  const auto work = [this] {
    while (run_slice() != Progress::Drained) {
    }
  };
  std::vector<std::jthread> helpers;
  for (unsigned i = 1; i < std::min(threads, parallelism()); ++i) helpers.emplace_back(work);
  work();
}

void Execution::check_timeout(const Block& block) const {
  if (launch_.timeout_seconds <= 0) return;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_time_;
  if (elapsed.count() > launch_.timeout_seconds) {
    block.stop(Fault::Kind::Timeout,
               text("still running after the timeout of {} s", launch_.timeout_seconds));
  }
}

}  // namespace softwarp::engine
