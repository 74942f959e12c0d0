#include "sim/tools/check/checker.h"

#include <unistd.h>

#include "sim/engine/grid/parallel_grid.h"
#include "sim/tools/check/block_checker.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::check {

class Checker::Run final : public engine::Execution, engine::Tool {
 public:
  Run(Checker& checker, const engine::Launch& launch)
      : Execution(launch),
        allocations_(checker.allocations_),
        state_(new LaunchState{launch,
                               checker.sites_of(launch.program),
                               checker.allocations_,
                               checker.shadow_pool_,
                               {launch, checker.log_},
                               checker.simd_}),
        grid_(std::make_unique<engine::ParallelGrid>(launch, 1, static_cast<Tool*>(this))) {}

  // The launch may have failed for want of memory, so its shadow memory goes before anything is reported.
  ~Run() override {
    const std::scoped_lock lock(allocations_);
    grid_.reset();
    state_->global.clear();
    state_->pool.shrink();
    try {
      conclude();
    } catch (const std::bad_alloc&) {
      tell_user("the host ran out of memory, and the checker cannot go on");
      _exit(1);
    }
    state_.reset();
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  unsigned parallelism() const override { return 1; }
  uint64_t finished_blocks() const override { return grid_->finished_blocks(); }

 private:
  void conclude() {
    if (const auto& failure = fault(); failure && !state_->has_faulted)
      state_->reporter.add_failure(Defect::Kind::Fault, failure->what());
    state_->reporter.flush();
    if (!state_->has_run_out_of_clocks) return;
    state_->reporter.add_failure(
        Defect::Kind::Unchecked,
        text("a block of {} synchronised too often for the checker, which may have missed races after that; "
             "check it with a smaller grid or fewer rounds",
             demangle(launch().kernel().name)));
  }

  std::unique_ptr<engine::Observer> make_observer() override {
    return std::make_unique<BlockChecker>(*state_);
  }
  Progress advance() override {
    const std::scoped_lock lock(allocations_);
    return grid_->advance();
  }

  Allocations& allocations_;
  std::unique_ptr<LaunchState> state_;
  std::unique_ptr<engine::ParallelGrid> grid_;
};

Checker::Checker(memory::AddressSpace& memory, FindingLog::Sink sink) : log_(std::move(sink)) {
  memory.watch(allocations_);
}

std::unique_ptr<engine::Execution> Checker::start(const engine::Launch& launch) {
  const std::scoped_lock lock(allocations_);
  return std::make_unique<Run>(*this, launch);
}

const Sites& Checker::sites_of(const std::shared_ptr<const engine::Program>& program) {
  if (const auto known = sites_.find(program); known != sites_.end()) return known->second;
  std::erase_if(sites_, [](const auto& entry) { return entry.first.expired(); });
  return sites_.try_emplace(program, *program).first->second;
}

void Checker::add_call(Defect::Kind kind, std::string message, const TrackedAllocation* region) {
  Defect defect{.kind = kind, .message = std::move(message)};
  if (const HostCall call = current_host_call(); call != HostCall{} && kind != Defect::Kind::Unchecked)
    defect.events = {log_.host_event(call, "called")};
  if (region) log_.attach(defect, *region);
  log_.add(defect);
}

void Checker::report_call(Defect::Kind kind, std::string message) {
  const std::scoped_lock lock(allocations_);
  add_call(kind, std::move(message), nullptr);
}

void Checker::report_bad_free(uint64_t address) {
  const std::scoped_lock lock(allocations_);
  allocations_.catch_up();
  const TrackedAllocation* region = allocations_.containing(address);
  std::string why = "no CUDA call allocated";
  if (region) {
    why = region->source == memory::Watcher::Source::Pool || region->freed_by
              ? "has been freed already"
              : "is not this function's to free";
    if (address != region->allocation.address)
      why = text("is {} bytes into an allocation", address - region->allocation.address);
  }
  add_call(Defect::Kind::BadFree, text("free of {:#x}, which {}", address, why), region);
}

void Checker::report_bad_copy(uint64_t address, const std::string& why) {
  const std::scoped_lock lock(allocations_);
  allocations_.catch_up();
  const TrackedAllocation* region = allocations_.containing(address);
  add_call(region && region->freed_by ? Defect::Kind::UseAfterFree : Defect::Kind::BadCopy, why, region);
}

void Checker::report_leaks(std::optional<int> device) {
  const std::scoped_lock lock(allocations_);
  allocations_.catch_up();
  for (const auto& [address, region] : allocations_.all()) {
    const memory::Allocation& allocation = region.allocation;
    if (region.freed_by || region.source == memory::Watcher::Source::Internal ||
        allocation.kind == memory::Kind::Registered ||
        device.value_or(allocation.device) != allocation.device)
      continue;
    Defect defect{.kind = Defect::Kind::Leak, .message = text("{} bytes are never freed", allocation.size)};
    log_.attach(defect, region);
    log_.add(defect);
  }
}

}  // namespace softwarp::check
