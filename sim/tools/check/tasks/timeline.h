// Happens-before among a program's tasks and its host. Thread-safe.
#pragma once

#include <functional>
#include <mutex>

#include "sim/tools/check/tasks/job.h"

namespace softwarp::check {

// The host's threads count as one, since we do not see how they synchronise with each other.
class Timeline {
 public:
  explicit Timeline(std::function<void(const Moment&)> on_learning) : on_learning_(std::move(on_learning)) {}

  // What the host has waited for.
  Moment host() const;
  bool host_has_seen(const Moment& moment) const;
  void host_learns(const Moment& moment);

  uint64_t next_serial() { return ++serials_; }
  // For a job that can start. `moment` is what it comes after, and becomes its end.
  void place(Job& job, Moment& moment);

 private:
  std::function<void(const Moment&)> on_learning_;
  mutable std::mutex mutex_;
  Moment host_, all_;
  std::atomic<uint64_t> serials_ = 0;
};

}  // namespace softwarp::check
