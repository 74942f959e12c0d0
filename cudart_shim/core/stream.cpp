#include "cudart_shim/core/stream.h"

#include "cudart_shim/core/device.h"

namespace softwarp::core {
namespace {

uint64_t next_stream_id() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

Stream::Stream(Device& device, Kind kind, int priority)
    : device_(device), kind_(kind), priority_(priority), id_(next_stream_id()) {}

void Stream::enqueue(Work work) { device_.submit(*this, make_task(device_, std::move(work))); }

TaskPtr Stream::mark(const TaskPtr& also_after) {
  TaskPtr marker = std::make_shared<Task>();
  device_.submit(*this, marker, also_after);
  return marker;
}

void Stream::wait_for(const Event& event) { mark(event.marker()); }

void Stream::synchronize() { device_.wait_for(device_.unfinished_before(*this)); }

bool Stream::is_idle() { return device_.poll(device_.unfinished_before(*this)); }

// "API synchronization behavior" in the runtime's manual. A copy that we wait for anyway is made right here.
void Stream::transfer(Copy copy, bool asynchronous) {
  if (copy.extent.is_empty()) return;
  const bool within_device = copy.to.is_on_device() && copy.from.is_on_device();
  const bool between_hosts = !copy.to.is_on_device() && !copy.from.is_on_device() &&
                             copy.to.kind != memory::Kind::Managed && copy.from.kind != memory::Kind::Managed;
  const bool must_wait = copy.to.is_pageable() || between_hosts || (!asynchronous && !within_device);
  if (must_wait || (copy.from.is_pageable() && is_idle())) {
    synchronize();
    copy.perform();
    return;
  }
  if (copy.from.is_pageable()) copy.stage();
  enqueue(std::move(copy));
}

void Stream::transfer(const Fill& fill, bool asynchronous) {
  if (fill.extent.is_empty()) return;
  enqueue(fill);
  if (!asynchronous && !fill.to.is_on_device()) synchronize();
}

void Event::record(Stream& stream) {
  require(&stream.device() == &device_, Status::InvalidHandle);
  TaskPtr marker = stream.mark();
  const std::scoped_lock lock(mutex_);
  marker_ = std::move(marker);
}

TaskPtr Event::marker() const {
  const std::scoped_lock lock(mutex_);
  return marker_;
}

void Event::synchronize() const { device_.wait_for({marker()}); }

bool Event::has_happened() const { return device_.poll({marker()}); }

}  // namespace softwarp::core
