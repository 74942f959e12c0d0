#include "cudart_shim/core/tasks/shared_loop.h"

#include <latch>

namespace softwarp::core {
namespace {

// A worker that comes late finds no index left, and so never touches the body, which may be gone.
class SharedLoop final : public Task {
 public:
  SharedLoop(unsigned helpers, uint64_t count, const std::function<void(uint64_t)>& body)
      : Task(Runner::Workers, helpers),
        count_(count),
        body_(&body),
        unfinished_(static_cast<int64_t>(count)) {}

  Progress run_slice() override {
    for (uint64_t index = next_++; index < count_; index = next_++) {
      (*body_)(index);
      unfinished_.count_down();
    }
    return Progress::Drained;
  }
  void wait() const { unfinished_.wait(); }

 private:
  uint64_t count_;
  const std::function<void(uint64_t)>* body_;
  std::atomic<uint64_t> next_ = 0;
  std::latch unfinished_;
};

}  // namespace

void share_loop(Scheduler& scheduler, unsigned threads, uint64_t count,
                const std::function<void(uint64_t)>& body) {
  if (count == 0) return;
  const unsigned helpers = std::min<uint64_t>(threads, count) - 1;
  const auto loop = std::make_shared<SharedLoop>(helpers, count, body);
  if (helpers > 0) scheduler.submit(loop, {});
  loop->run_slice();
  loop->wait();
}

}  // namespace softwarp::core
