#include <gmock/gmock.h>

#include "tests/cudart_shim/core/parts.h"

namespace softwarp::test {
namespace {

using core::Task;
using core::TaskPtr;

core::Scheduler& make_scheduler(unsigned workers, core::Scheduler::OnError on_error = nullptr) {
  return lasting<core::Scheduler>(workers, std::move(on_error));
}

TaskPtr submit(core::Scheduler& scheduler, std::function<void()> action,
               const std::vector<TaskPtr>& after = {}, Task::Runner runner = Task::Runner::Workers) {
  TaskPtr task = core::make_task(runner, std::move(action));
  scheduler.submit(task, after);
  return task;
}

// It takes slice after slice until the flag is set.
class SpinningTask final : public Task {
 public:
  explicit SpinningTask(const std::atomic<bool>& flag) : Task(Runner::Workers), flag_(flag) {}

 private:
  Progress run_slice() override { return flag_ ? Progress::Drained : Progress::More; }

  const std::atomic<bool>& flag_;
};

TEST(Scheduler, ATaskWaitsForAllItsPredecessorsAndForNoOther) {
  core::Scheduler& scheduler = make_scheduler(2);
  Trace trace;
  const TaskPtr slow = submit(scheduler, trace.note_when_open('s'));
  const TaskPtr quick = submit(scheduler, trace.note('q'));
  const TaskPtr last = submit(scheduler, trace.note('l'), {quick, slow});
  scheduler.wait_for(*quick);
  EXPECT_FALSE(last->is_done());
  trace.open();
  scheduler.wait_for(*last);
  EXPECT_EQ(trace.letters(), "qsl");
}

TEST(Scheduler, ATaskThatSpinsSharesTheOnlyWorker) {
  core::Scheduler& scheduler = make_scheduler(1);
  std::atomic<bool> flag = false;
  const TaskPtr spinning = std::make_shared<SpinningTask>(flag);
  scheduler.submit(spinning, {});
  submit(scheduler, [&] { flag = true; });
  EXPECT_TRUE(scheduler.wait_for(*spinning));
}

TEST(Scheduler, AHostFunctionThatBlocksHoldsUpNoWorker) {
  core::Scheduler& scheduler = make_scheduler(1);
  Trace trace;
  const TaskPtr host = submit(scheduler, trace.note_when_open('h'), {}, Task::Runner::HostThread);
  scheduler.wait_for(*submit(scheduler, trace.note('w')));
  trace.open();
  scheduler.wait_for(*host);
  EXPECT_EQ(trace.letters(), "wh");
}

TEST(Scheduler, ATaskThatThrowsIsReportedAndEnds) {
  std::string reported;
  core::Scheduler& scheduler =
      make_scheduler(1, [&](const std::exception& error) { reported = error.what(); });
  Trace trace;
  const TaskPtr failing = submit(scheduler, [] { throw std::runtime_error("no memory"); });
  scheduler.wait_for(*submit(scheduler, trace.note('n'), {failing}));
  EXPECT_EQ(reported, "no memory");
  EXPECT_EQ(trace.letters(), "n");
}

TEST(Scheduler, AWaitWithATimeoutGivesUpOnATaskThatIsStuck) {
  core::Scheduler& scheduler = make_scheduler(1);
  Trace trace;
  const TaskPtr stuck = submit(scheduler, trace.note_when_open('s'));
  EXPECT_FALSE(scheduler.wait_for(*stuck, std::chrono::seconds(0)));
  trace.open();
  EXPECT_TRUE(scheduler.wait_for(*stuck));
}

}  // namespace
}  // namespace softwarp::test
