// When a device's work would start and end on the card, under `softwarp profile`. Thread-safe.
#pragma once

#include <mutex>

#include "cudart_shim/core/memory/transfer.h"
#include "cudart_shim/core/tasks/scheduler.h"
#include "report/model/profile.h"
#include "sim/timing/gpu/gpu.h"

namespace softwarp::core {

class SimulatedTime {
 public:
  // Each does one thing at a time.
  enum class Engine : uint8_t { Kernels, ToDevice, ToHost };

  SimulatedTime(const device::Profile& device, const memory::AddressSpace& memory)
      : device_(device), memory_(memory) {}

  // Work takes its turns in the order of its submission, so that every run gives the same times.
  Task::Sequence& sequence() { return sequence_; }

  double start_on(Engine engine, double ready_ns) const;
  void occupy(Engine engine, double until_ns);
  // For a transfer that could start at slot.start_ns.
  report::Transfer add(const Copy& copy, report::Slot slot);
  report::Transfer add(const Fill& fill, report::Slot slot);

  // Kernels that wait for each other run at once, and then all but one get cold caches of their own.
  std::unique_ptr<timing::Gpu> borrow_gpu();
  void give_back(std::unique_ptr<timing::Gpu> gpu);

 private:
  report::Transfer add(Engine engine, report::Transfer transfer, double bytes_per_second, const Region& to,
                       const Extent& extent);
  double dram_bytes_per_second() const;

  const device::Profile& device_;
  const memory::AddressSpace& memory_;
  Task::Sequence sequence_;
  mutable std::mutex mutex_;
  Table<Engine, double, 3> free_ns_{};
  std::unique_ptr<timing::Gpu> gpu_;
  std::deque<std::pair<uint64_t, uint64_t>> written_;  // addresses and sizes, since the last launch
};

}  // namespace softwarp::core
