// The memory of graphs' allocation nodes.
#pragma once

#include <span>

#include "cudart_shim/core/memory/memory_pool.h"

namespace softwarp::core {

// A buffer has its address from the creation of its node. It is *live* from a launch that allocates it until
// something frees it, and lasts while it is live or some graph names it. Thread-safe. All throw Error.
class GraphMemory {
 public:
  struct Change {
    BufferPtr buffer;
    bool allocates = false;
  };

  BufferPtr create(Device& device, uint64_t size, memory::Domain domain);
  BufferPtr find(uint64_t address);  // null if there is none
  // Makes all of a launch's changes, in order, or none.
  void launch(std::span<const Change> changes, bool frees_first, const Stream& stream, const TaskPtr& end);
  // What cudaFree does. The caller keeps the buffer for as long as work may use it.
  BufferPtr release(uint64_t address);

  // The physical memory that a card would hold for them: the most that was needed at once since the last
  // trim.
  // Launches in one stream take turns with it.
  Gauge footprint(const Device& device);
  void reset_highest(const Device& device);
  void trim(const Device& device);
  void forget(const Device& device);

 private:
  struct Entry {
    std::weak_ptr<DeviceBuffer> buffer;
    BufferPtr while_live = {};
  };
  struct Launch {
    uint64_t stream = 0;
    uint64_t bytes = 0;  // of the buffers that it is done with by its end
    TaskPtr end;
  };
  struct Usage {
    Gauge footprint;
    uint64_t live_bytes = 0;
    std::deque<Launch> launches;

    uint64_t needed();
  };

  std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;
  size_t entries_after_pruning_ = 0;
  std::map<const Device*, Usage> usage_;
};

}  // namespace softwarp::core
