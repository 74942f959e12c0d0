#include "sim/engine/host_watch.h"

#include "sim/engine/fault.h"
#include "support/host/memory.h"
#include "support/text.h"

namespace softwarp::engine {

void HostWatch::look() {
  constexpr int64_t kLongestInterval = 1 << 18;
  constexpr uint64_t kMostPerInstruction = kLanes * memory::kHostPage;  // a fresh page for each lane
  static const unsigned kCores = usable_cores();
  try {
    claim_host_memory();
  } catch (const HostMemoryError& error) {
    throw Fault(Fault::Kind::Trap, text("the host ran out of memory in kernel {}: {}",
                                        demangle(launch_.kernel().name), error.what()));
  }
  const uint64_t left = host_memory().left;
  const auto safe = static_cast<int64_t>(left / (kMostPerInstruction * kCores));
  interval_ = launch_.memory->bytes_in_use() <= left ? kLongestInterval
                                                     : std::clamp(safe, kShortestInterval, kLongestInterval);
  until_look_ = interval_;
}

}  // namespace softwarp::engine
