#include "sim/exec/host_services.h"

#include <algorithm>
#include <cstdio>

#include "support/bits.h"

namespace softwarp::exec {

// Where a real card's buffer would wrap around and lose lines, ours is written out early.
void HostServices::print(std::string_view output) {
  constexpr size_t kBufferSize = 1 << 20;
  const std::scoped_lock lock(mutex_);
  output_ += output;
  if (output_.size() > kBufferSize) write_output();
}

void HostServices::flush_output() {
  const std::scoped_lock lock(mutex_);
  if (!output_.empty()) write_output();
}

void HostServices::write_output() {
  std::fwrite(output_.data(), 1, output_.size(), stdout);
  std::fflush(stdout);
  output_.clear();
}

uint64_t HostServices::allocate(uint64_t bytes) {
  constexpr uint64_t kAlignment = 16;
  const std::scoped_lock lock(mutex_);
  if (bytes > heap_size_) return 0;
  if (!heap_) {
    const auto range = memory_.allocate({.size = heap_size_, .device = device_, .internal = true});
    if (!range) return 0;
    heap_.emplace(memory::Range{range->address, range->address + range->size});
  }
  const uint64_t size = round_up(std::max<uint64_t>(bytes, 1), kAlignment);
  const std::optional<uint64_t> address = heap_->allocate(size, kAlignment);
  if (address) sizes_[*address] = size;
  return address.value_or(0);
}

bool HostServices::release(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const auto node = sizes_.extract(address);
  if (!node || !heap_) return false;
  heap_->release({address, address + node.mapped()});
  return true;
}

uint64_t HostServices::heap_size() {
  const std::scoped_lock lock(mutex_);
  return heap_size_;
}

bool HostServices::set_heap_size(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (!heap_) heap_size_ = bytes;
  return !heap_;
}

void HostServices::forget_heap() {
  const std::scoped_lock lock(mutex_);
  heap_.reset();
  sizes_.clear();
  heap_size_ = kDefaultHeapSize;
}

}  // namespace softwarp::exec
