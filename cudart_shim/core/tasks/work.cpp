#include "cudart_shim/core/tasks/work.h"

#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/tasks/progress_bar.h"
#include "cudart_shim/core/tools/tools.h"
#include "sim/tools/check/checker.h"
#include "sim/tools/profile/profiled_run.h"
#include "support/io.h"

namespace softwarp::core {
namespace {

Status status_of(engine::Fault::Kind kind) {
  switch (kind) {
    case engine::Fault::Kind::IllegalAddress: return Status::IllegalAddress;
    case engine::Fault::Kind::MisalignedAddress: return Status::MisalignedAddress;
    case engine::Fault::Kind::IllegalInstruction: return Status::IllegalInstruction;
    case engine::Fault::Kind::Assertion: return Status::Assertion;
    case engine::Fault::Kind::Timeout: return Status::LaunchTimeout;
    default: return Status::LaunchFailure;
  }
}

void add_rows(check::Footprint& footprint, const Region& region, const Extent& extent, check::Use use) {
  if (region.is_pageable() || extent.is_empty()) return;
  const uint64_t rows = region.pitch == extent.width ? extent.height : 1;  // that lie end to end
  for (uint64_t z = 0; z < extent.depth; ++z) {
    for (uint64_t y = 0; y < extent.height; y += rows)
      footprint.add({region.row_address(y, z), region.row_address(y, z) + (rows * extent.width)}, use);
  }
}

template <class Transfer>
check::Footprint footprint_of(const Transfer& transfer) {
  check::Footprint footprint;
  if constexpr (std::is_same_v<Transfer, Copy>)
    add_rows(footprint, transfer.from, transfer.extent, check::Use::Read);
  add_rows(footprint, transfer.to, transfer.extent, check::Use::Write);
  return footprint;
}

unsigned threads_for(const KernelCall& call, const Device& device) {
  const Settings& settings = device.settings();
  if (check::Checker* checker = device.tools().checker())
    return std::min(settings.threads, checker->parallelism_of(call.launch));
  if (call.profiling && settings.timing && call.launch.device->is_toy()) return 1;
  return std::min<uint64_t>(settings.threads, call.launch.grid.count());
}

class KernelTask final : public Task {
 public:
  KernelTask(Device& device, KernelCall call, uint64_t stream)
      : Task(Runner::Workers, threads_for(call, device)),
        device_(device),
        launch_(std::move(call.launch)),
        profiling_(call.profiling),
        slot_{device.ordinal(), stream} {
    static std::atomic<uint64_t> launches = 0;
    launch_.id = ++launches;
    device.services().note_launch(*launch_.program);
    if (check::Checker* checker = device.tools().checker())
      set_may_wait(checker->sites_of(launch_.program).may_wait);
    if (!device.settings().is_timed()) return;
    join(device.simulated_time().sequence());
    set_may_wait(timing::may_wait(launch_.kernel()));
  }

 private:
  Progress run_slice() override {
    if (device_.failure() != Status::Ok) return Progress::Drained;
    if (!start_once()) return Progress::Drained;
    const Progress progress = execution().run_slice();
    if (progress == Progress::Drained) return progress;
    if (bar_) bar_->update();
    if (const uint64_t blocks = execution().finished_blocks(); finished_blocks_.exchange(blocks) != blocks)
      device_.scheduler().note_progress();
    return progress;
  }

  // Many launches may be queued, so each takes its memory only when it runs. False if that has failed.
  bool start_once() {
    const std::scoped_lock lock(start_mutex_);
    if (!std::exchange(has_started_, true)) start();
    return plain_ || profiled_;
  }

  void start() {
    if (launch_.is_cooperative) give_grid_workspace();
    const Settings& settings = device_.settings();
    if (profiling_) {
      start_profiling(settings, *profiling_);
    } else {
      plain_ = device_.tools().start(launch_, job());
    }
    if (!settings.debug) bar_ = std::make_unique<ProgressBar>(launch_, execution());
  }

  void start_profiling(const Settings& settings, const Profiling& profiling) {
    const device::Profile& model = *launch_.device;
    if (settings.timing) {
      const int64_t gap = slot_.stream == 0 || model.is_toy() ? 0 : model.launch_gap_ns;
      slot_.start_ns = device_.simulated_time().start_on(SimulatedTime::Engine::Kernels, ready_ns()) +
                       static_cast<double>(gap);
      if (!model.is_toy()) gpu_ = device_.simulated_time().borrow_gpu();
    }
    timing::SimulationOptions simulation = settings.simulation;
    simulation.frame_bytes = profiling.frame_bytes;
    simulation.first_cycle = std::llround(slot_.start_ns * static_cast<double>(model.clock_mhz) / 1000);
    profiled_ = std::make_unique<profiler::ProfiledRun>(
        launch_, profiler::ProfiledRun::Options{settings.threads, settings.timing, simulation, nullptr,
                                                gpu_.get(), profiling.compiled_registers});
  }

  void add_to_log() {
    report::LaunchProfile profile = profiled_->profile();
    profile.slot = slot_;
    end_at(slot_.start_ns + profile.metrics["gpu__time_duration.sum"]);
    device_.simulated_time().occupy(SimulatedTime::Engine::Kernels, end_ns());
    device_.tools().profile_log().add(std::move(profile));
  }

  // Two words, of which cooperative groups use the second as their grid barrier.
  void give_grid_workspace() {
    memory::AddressSpace& memory = device_.memory();
    if (const auto workspace = memory.allocate({.size = 8, .device = memory::kNoDevice, .internal = true})) {
      memory.clear(*workspace);
      launch_.grid_workspace = workspace->address;
    }
  }

  engine::Execution& execution() { return profiled_ ? profiled_->execution() : *plain_; }

  void finish() override {
    if (!profiled_ && !plain_) return;
    bar_.reset();
    if (const auto& fault = execution().fault()) {
      device_.tools().profile_log().add_failure(fault->what());
      if (device_.fail(status_of(fault->kind())) && !device_.settings().check) tell_user(fault->what());
    } else if (profiled_ && device_.failure() == Status::Ok) {
      add_to_log();
    }
    if (launch_.grid_workspace != 0) device_.memory().release(launch_.grid_workspace);
    profiled_.reset();
    plain_.reset();
    if (gpu_) device_.simulated_time().give_back(std::move(gpu_));
  }

  Device& device_;
  engine::Launch launch_;
  std::optional<Profiling> profiling_;
  report::Slot slot_;
  std::unique_ptr<timing::Gpu> gpu_;
  std::mutex start_mutex_;
  bool has_started_ = false;
  std::atomic<uint64_t> finished_blocks_ = 0;
  std::unique_ptr<engine::Execution> plain_;
  std::unique_ptr<profiler::ProfiledRun> profiled_;
  std::unique_ptr<ProgressBar> bar_;
};

class SimpleTask final : public Task {
 public:
  SimpleTask(Runner runner, std::function<void()> action) : Task(runner), action_(std::move(action)) {}

 private:
  // The task itself may die under the scheduler's lock, which is no place for the action's destructors.
  Progress run_slice() override {
    std::exchange(action_, nullptr)();
    return Progress::Drained;
  }

  std::function<void()> action_;
};

template <class Transfer>
class TransferTask final : public Task {
 public:
  TransferTask(Device& device, Transfer transfer, uint64_t stream)
      : Task(Runner::Workers), device_(device), transfer_(std::move(transfer)), stream_(stream) {
    if (device.settings().is_timed()) join(device.simulated_time().sequence());
  }

 private:
  // What it holds is let go before it counts as done.
  Progress run_slice() override {
    const Transfer transfer = std::exchange(transfer_, {});
    if (device_.failure() != Status::Ok) return Progress::Drained;
    transfer.perform(device_.memory().watcher());
    if (job()) device_.tools().checker()->tasks().add(job(), footprint_of(transfer));
    if (device_.settings().is_timed()) {
      const report::Transfer record =
          device_.simulated_time().add(transfer, {device_.ordinal(), stream_, ready_ns()});
      end_at(record.slot.start_ns + record.duration_ns);
      device_.tools().profile_log().add(record);
    }
    return Progress::Drained;
  }

  Device& device_;
  Transfer transfer_;
  uint64_t stream_;
};

class LibraryTask final : public Task {
 public:
  LibraryTask(Device& device, LibraryCall call)
      : Task(Runner::Workers), device_(device), call_(std::move(call)) {
    set_may_wait(call_.may_wait);
  }

 private:
  Progress run_slice() override {
    return device_.failure() != Status::Ok || call_.step(device_, job() ? &operands_ : nullptr)
               ? Progress::Drained
               : Progress::Stalled;
  }

  void finish() override {
    if (device_.settings().profile && device_.failure() == Status::Ok)
      device_.tools().profile_log().add_library_call(call_.name);
    call_.step = nullptr;
    if (job()) device_.tools().checker()->tasks().add(job(), operands_.footprint());
  }

  Device& device_;
  LibraryCall call_;
  LibraryOperands operands_;
};

std::shared_ptr<check::Job> make_job(const Device& device, check::Job::Kind kind, Submitter submitter) {
  const Stream* stream = submitter.stream;
  return std::make_shared<check::Job>(check::Job{kind, device.ordinal(), stream ? stream->id() : 0,
                                                 stream && stream->kind() == Stream::Kind::Legacy,
                                                 stream ? check::current_host_call() : *submitter.node});
}

// Null for a host function, which is the host's own work.
std::shared_ptr<check::Job> job_for(const Device& device, const Work& work, Submitter submitter) {
  using enum check::Job::Kind;
  if (!device.settings().check || std::holds_alternative<HostCall>(work)) return nullptr;
  const std::shared_ptr<check::Job> job =
      make_job(device, std::holds_alternative<KernelCall>(work) ? Launch : Fill, submitter);
  if (const auto* copy = std::get_if<core::Copy>(&work)) job->kind = copy->from.is_pageable() ? Upload : Copy;
  if (const auto* call = std::get_if<core::LibraryCall>(&work)) {
    job->kind = LibraryCall;
    job->name = call->name;
  }
  return job;
}

TaskPtr task_for(Device& device, LibraryCall call, uint64_t /*stream*/) {
  return std::make_shared<LibraryTask>(device, std::move(call));
}

TaskPtr task_for(Device& device, KernelCall call, uint64_t stream) {
  return std::make_shared<KernelTask>(device, std::move(call), stream);
}

TaskPtr task_for(Device& device, HostCall call, uint64_t /*stream*/) {
  return make_task(Task::Runner::HostThread, [&device, call] {
    device.services().flush_output();
    if (device.failure() == Status::Ok) call.function(call.data);
  });
}

template <class Transfer>
TaskPtr task_for(Device& device, Transfer transfer, uint64_t stream) {
  return std::make_shared<TransferTask<Transfer>>(device, std::move(transfer), stream);
}

}  // namespace

TaskPtr make_task(Task::Runner runner, std::function<void()> action) {
  return std::make_shared<SimpleTask>(runner, std::move(action));
}

TaskPtr make_task(Device& device, Work work, Submitter submitter) {
  const uint64_t stream = submitter.stream ? submitter.stream->id() : 0;
  std::shared_ptr<check::Job> job = job_for(device, work, submitter);
  TaskPtr task = std::visit([&](auto& what) { return task_for(device, std::move(what), stream); }, work);
  task->set_job(std::move(job));
  return task;
}

TaskPtr make_task(Device& device, Lifetime change, const memory::Allocation& allocation,
                  Submitter submitter) {
  const bool begins = change == Lifetime::Begins;
  const auto job =
      make_job(device, begins ? check::Job::Kind::Allocation : check::Job::Kind::Free, submitter);
  TaskPtr task =
      make_task(Task::Runner::Workers, [&tasks = device.tools().checker()->tasks(), job, allocation, begins] {
        begins ? tasks.allocate(job, allocation)
               : tasks.free(job, {allocation.address, allocation.address + allocation.size});
      });
  task->set_job(job);
  return task;
}

void LibraryOperands::add(const Region& region, const Extent& extent, bool is_written) {
  const std::scoped_lock lock(mutex_);
  add_rows(footprint_, region, extent, is_written ? check::Use::Write : check::Use::Read);
}

}  // namespace softwarp::core
