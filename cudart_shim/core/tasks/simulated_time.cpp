#include "cudart_shim/core/tasks/simulated_time.h"

#include "support/numbers.h"

namespace softwarp::core {
namespace {

// Managed memory is taken to be on the device already.
bool is_on_card(const Region& region) {
  return region.is_on_device() || region.kind == memory::Kind::Managed;
}

}  // namespace

double SimulatedTime::start_on(Engine engine, double ready_ns) const {
  const std::scoped_lock lock(mutex_);
  return std::max(ready_ns, free_ns_[engine]);
}

void SimulatedTime::occupy(Engine engine, double until_ns) {
  const std::scoped_lock lock(mutex_);
  free_ns_[engine] = std::max(free_ns_[engine], until_ns);
}

double SimulatedTime::dram_bytes_per_second() const {
  return device_.peak_bandwidth() * (1 - ratio(device_.dram_pause_ns, device_.dram_pause_interval_ns));
}

report::Transfer SimulatedTime::add(const Copy& copy, report::Slot slot) {
  const bool from_card = is_on_card(copy.from);
  const bool to_card = is_on_card(copy.to);
  if (from_card && to_card) {
    const double passes = 2 + ratio(device_.dram_turnaround_percent, 100);
    return add(Engine::Kernels, {"copy within the device", slot}, dram_bytes_per_second() / passes, copy.to,
               copy.extent);
  }
  const bool is_pageable = copy.to.is_pageable() || copy.from.is_pageable();
  const double rate =
      1e6 * static_cast<double>(is_pageable ? device_.pageable_mb_per_s : device_.pinned_mb_per_s);
  return add(to_card ? Engine::ToDevice : Engine::ToHost,
             {to_card ? "copy to the device" : "copy to the host", slot}, rate, copy.to, copy.extent);
}

report::Transfer SimulatedTime::add(const Fill& fill, report::Slot slot) {
  return add(
      Engine::Kernels, {"memset", slot},
      is_on_card(fill.to) ? dram_bytes_per_second() : 1e6 * static_cast<double>(device_.pinned_mb_per_s),
      fill.to, fill.extent);
}

report::Transfer SimulatedTime::add(Engine engine, report::Transfer transfer, double bytes_per_second,
                                    const Region& to, const Extent& extent) {
  constexpr size_t kMostRemembered = 64;
  transfer.bytes = extent.width * extent.height * extent.depth;
  transfer.duration_ns =
      static_cast<double>(device_.copy_overhead_ns) + (1e9 * ratio(transfer.bytes, bytes_per_second));
  transfer.slot.start_ns = start_on(engine, transfer.slot.start_ns);
  occupy(engine, transfer.slot.start_ns + transfer.duration_ns);
  if (is_on_card(to) && memory_.is_reserved(to.address)) {
    const std::scoped_lock lock(mutex_);
    written_.emplace_back(to.address, transfer.bytes);
    if (written_.size() > kMostRemembered) written_.pop_front();
  }
  return transfer;
}

std::unique_ptr<timing::Gpu> SimulatedTime::borrow_gpu() {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<timing::Gpu> gpu = gpu_ ? std::move(gpu_) : std::make_unique<timing::Gpu>(device_);
  for (const auto& [address, bytes] : std::exchange(written_, {}))
    gpu->memory().note_written(memory_, address, bytes);
  return gpu;
}

void SimulatedTime::give_back(std::unique_ptr<timing::Gpu> gpu) {
  const std::scoped_lock lock(mutex_);
  gpu_ = std::move(gpu);
}

}  // namespace softwarp::core
