// A launch in progress, which host threads advance slice by slice.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

#include "sim/engine/grid/block.h"

namespace softwarp::engine {

class Execution {
 public:
  enum class Progress : uint8_t {
    More,     // call again
    Stalled,  // likewise, but it waits for somebody else: no hurry
    Drained,  // all that is left, if anything, is in the slices of other threads
  };

  explicit Execution(const Launch& launch) : launch_(launch) {}
  virtual ~Execution() = default;

  // How many host threads it can keep busy.
  virtual unsigned parallelism() const = 0;
  // Runs for a bounded number of instructions. The launch is over once every thread that ran a slice has
  // been told Drained.
  Progress run_slice();
  // Runs it to its end on `threads` host threads, this one among them.
  void run_to_end(unsigned threads);
  // For a thread that runs slices, between two of them.
  virtual uint64_t finished_blocks() const = 0;
  // The first fault, once the launch is over.
  const std::optional<Fault>& fault() const { return fault_; }

 protected:
  virtual Progress advance() = 0;  // throws Fault
  // Throws if the launch has run past its timeout, blaming `block`.
  void check_timeout(const Block& block) const;
  const Launch& launch() const { return launch_; }
  // The launch will end with this fault, unless it has one already, but may go on for a few more slices.
  void fail_soon(const Fault& fault);
  bool is_failing() const { return is_failing_; }

 private:
  const Launch& launch_;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
  std::atomic<bool> is_failing_ = false, failed_ = false;
  std::atomic<int> slices_while_failing_ = 0;
  std::optional<Fault> fault_;
};

}  // namespace softwarp::engine
