#include "cudart_shim/core/devices/contexts.h"

#include <algorithm>
#include <ranges>

namespace softwarp::core {
namespace {

void check_flags(unsigned flags) {
  constexpr unsigned kKnown = 0xff, kWaysToWait = 0x7;
  require((flags & ~kKnown) == 0 && std::popcount(flags & kWaysToWait) <= 1);
}

}  // namespace

Context Contexts::create(Device& device, unsigned flags) {
  check_flags(flags);
  const Context context = new_context(device.ordinal());
  const std::scoped_lock lock(mutex_);
  by_device_[device.ordinal()].created[context] = flags;
  apply_flags(device);
  return context;
}

void Contexts::destroy(Context context) {
  std::unique_lock lock(mutex_);
  require(by_device_[ordinal_of(context)].created.erase(context) != 0, Status::InvalidContext);
  lock.unlock();
  end(context);
}

bool Contexts::exists(Context context) {
  if (is_primary(context)) return ordinal_of(context) < std::ssize(devices_);
  const std::scoped_lock lock(mutex_);
  return by_device_[ordinal_of(context)].created.contains(context);
}

void Contexts::retain(Device& device) {
  const std::scoped_lock lock(mutex_);
  Primary& primary = by_device_[device.ordinal()].primary;
  ++primary.references;
  primary.is_reset = false;
}

void Contexts::release(Device& device) {
  std::unique_lock lock(mutex_);
  int& references = by_device_[device.ordinal()].primary.references;
  require(references > 0, Status::InvalidContext);
  const bool was_last = --references == 0 && !device.is_used_by_runtime();
  lock.unlock();
  if (was_last) reset(device);
}

void Contexts::reset(Device& device) {
  std::unique_lock lock(mutex_);
  Primary& primary = by_device_[device.ordinal()].primary;
  primary = {.references = primary.references, .is_reset = true};
  lock.unlock();
  end(primary_context(device.ordinal()));
}

bool Contexts::is_active(Device& device) {
  const std::scoped_lock lock(mutex_);
  const Primary& primary = by_device_[device.ordinal()].primary;
  return device.is_used_by_runtime() || (primary.references != 0 && !primary.is_reset);
}

unsigned& Contexts::flags_of(Context context) {
  require(exists(context), Status::InvalidContext);
  State& state = by_device_[ordinal_of(context)];
  return is_primary(context) ? state.primary.flags : state.created[context];
}

unsigned Contexts::flags(Context context) {
  const std::scoped_lock lock(mutex_);
  return flags_of(context);
}

void Contexts::set_flags(Context context, unsigned flags) {
  check_flags(flags);
  const std::scoped_lock lock(mutex_);
  flags_of(context) = flags;
  apply_flags(devices_[ordinal_of(context)]);
}

void Contexts::apply_flags(Device& device) {
  constexpr unsigned kSynchronizesTransfers = 0x80;
  const std::scoped_lock lock(mutex_);
  const State& state = by_device_[device.ordinal()];
  unsigned all = state.primary.flags;
  for (const unsigned flags : state.created | std::views::values) all |= flags;
  device.set_synchronizes_transfers((all & kSynchronizesTransfers) != 0);
}

bool Contexts::has_others(Device& device, Context context) {
  const std::scoped_lock lock(mutex_);
  return !by_device_[device.ordinal()].created.empty() || (!is_primary(context) && is_active(device));
}

// A kernel's failure has hit all of the device's contexts, so they all start afresh.
void Contexts::end(Context context) {
  Device& device = devices_[ordinal_of(context)];
  device.drain();
  on_end_(context, !has_others(device, context) || device.failure() != Status::Ok);
  apply_flags(device);
}

}  // namespace softwarp::core
