// The second tier: gives each launch the engine that compiles its kernel. Thread-safe.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>

#include "sim/engine/jit/backend_library.h"
#include "sim/engine/jit/kernel_engine.h"
#include "sim/engine/jit/optimizing.h"
#include "support/disk_cache.h"

namespace softwarp::jit {

// The launches that it serves must end before it does.
class Jit {
 public:
  struct Options {
    bool is_eager = false;  // compiles each function before it runs, and uses the code wherever it can
    Optimizing optimizing = Optimizing::WhenHot;
    SimdLevel simd = SimdLevel::Avx2;
    std::string backend_path;
    DiskCache::Options cache = {};
    std::string build = {};           // of the library that holds this code
    unsigned cores = 1, workers = 1;  // of the host, and the threads that run kernels
  };

  // An eager one throws InputError if it could not compile anything on this host.
  explicit Jit(Options options);

  // Null if the host cannot run compiled code.
  std::shared_ptr<KernelEngine> engine_for(const engine::Launch& launch, bool is_observed = false);

  // The process is about to end. Code that is nearly done gets a moment to reach the cache.
  void finish();

  // The rest is for the engines.
  bool is_eager() const { return options_.is_eager; }
  Optimizing optimizing() const { return options_.optimizing; }
  BackendLibrary& backend() { return backend_; }
  const DiskCache& cache();
  // An idle core, or a small share of the time that the process has used, may go into work that might not
  // pay.
  bool spend_spare_time(double seconds);
  void do_in_background(std::function<void()> job);

 private:
  using Engines = std::vector<std::shared_ptr<KernelEngine>>;

  void work();

  Options options_;
  BackendLibrary backend_;
  std::mutex mutex_;
  double spare_time_spent_ = 0;
  std::optional<DiskCache> cache_;
  std::map<std::weak_ptr<const engine::Program>, Engines, std::owner_less<>> engines_;
  std::deque<std::function<void()>> jobs_;
  unsigned working_ = 0;
  std::condition_variable job_ended_;
  std::vector<std::future<void>> workers_;  // each ends when it finds no job
};

}  // namespace softwarp::jit
