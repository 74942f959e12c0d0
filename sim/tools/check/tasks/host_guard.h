// Catches the host at pinned, managed or registered memory that a job has used, before it has waited for that
// job. Those pages are protected meanwhile, so the access traps. Thread-safe.
#pragma once

#include <unistd.h>

#include <mutex>

#include "sim/tools/check/reporter.h"
#include "sim/tools/check/tasks/history.h"
#include "support/host/page_traps.h"

namespace softwarp::check {

class HostGuard final : PageTraps {
 public:
  HostGuard(const Allocations& allocations, FindingLog& log) : allocations_(allocations), log_(log) {}

  // The calling thread does only the device's work from now on.
  static void act_for_device();

  // The part of a footprint that the host can reach too.
  Footprint on_host(const Footprint& footprint) const;
  // For a job that has ended, with that part.
  void add(const JobPtr& job, const Footprint& footprint);
  void learn(const Moment& moment);
  void forget(memory::Range range);

 private:
  struct Protection {
    uint64_t first_page, end_page;
    int rights;

    auto operator<=>(const Protection&) const = default;
  };

  Outcome on_fault(const Access& access) override;
  void after_step() override;
  Outcome on_stray_fault(uint64_t address);
  bool leaves_room(const Footprint& footprint, const Footprint::Stretch& stretch) const;
  void update();

  const Allocations& allocations_;
  FindingLog& log_;
  const pid_t process_ = getpid();
  std::mutex mutex_;
  Moment known_;
  History pending_;
  std::vector<Protection> in_force_;  // in order
  bool has_opened_ = false;           // some of what is pending, for a worker
  std::vector<Protection> stepping_;  // pages that are open for one instruction
  uint32_t steps_left_ = 0;
  uint64_t changes_ = 0;
};

}  // namespace softwarp::check
