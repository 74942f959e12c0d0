#include "sim/timing/gpu/simulation.h"

#include <numeric>
#include <thread>

#include "support/bits.h"
#include "support/numbers.h"
#include "support/text.h"

namespace softwarp::timing {
namespace {

// Each SM runs this far alone, which keeps its state in the host's cache. It is less than a trip to L2.
constexpr Ticks kQuantum = 128 * kCycle;
constexpr size_t kMostSpans = 4096;

bool reads_clock(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.functions, [](const ir::Function& function) {
    return std::ranges::any_of(function.code, &ir::Instruction::reads_clock);
  });
}

int64_t l1_bytes_of(const engine::Launch& launch) {
  const device::Profile& device = *launch.device;
  const int64_t own = launch.resources().shared_bytes;
  const int64_t per_block = own == 0 && launch.preferred_carveout == 0
                                ? 0
                                : round_up(own + device.shared_reserved, device.shared_unit);
  return l1_bytes_beside(device, launch.blocks_per_sm() * per_block, launch.preferred_carveout);
}

}  // namespace

Simulation::Simulation(const engine::Launch& launch, Gpu& gpu, const SimulationOptions& options,
                       unsigned threads, engine::Tool* tool)
    : Execution(launch),
      options_(options),
      threads_(threads),
      tool_(tool),
      may_wait_(may_wait(launch.kernel())),
      may_be_sampled_(options.budget != 0 && !launch.is_cooperative && !reads_clock(launch.kernel()) &&
                      !may_wait_),
      kernel_(gpu.kernel_of(launch, options.frame_bytes)),
      tracer_(launch, kernel_.plan, gpu.memory(), tool),
      context_{launch, kernel_.plan, gpu.memory(), tracer_, l1_bytes_of(launch)},
      sampler_(launch.cluster_grid().count(), launch.sm_groups(), launch.resident_clusters(),
               may_be_sampled_ ? options.budget : 0, gpu.memory()) {
  if (may_be_sampled_ && !options.skips_rest) earlier_ = kernel_.repeats.find(launch);
  if (earlier_) {
    leave_detail({{0, launch.cluster_grid().count()}});
    return;
  }
  if (options.has_cold_caches) gpu.memory().flush();
  gpu.memory().begin_launch(context_.totals);
  context_.first_cycle = options.first_cycle + (overhead() / kCycle);
  context_.stalls.resize(kernel_.plan.ops.size());
  context_.note_block = [this](const BlockSpan& span) {
    ++finished_;
    if (options_.keeps_spans && spans_.size() < kMostSpans) spans_.push_back(span);
  };
  context_.next_cluster = [this](Ticks time) {
    return sampler_.next_block([&] { return checkpoint(time); });
  };
}

// With cold caches, the code and the parameters come from DRAM first.
Ticks Simulation::overhead() const {
  const device::Profile& device = *launch().device;
  const Ticks miss = (device.l2_latency * kCycle) + ticks_in(device, device.dram_latency_ns);
  return ticks_in(device, device.kernel_overhead_ns) + (options_.has_cold_caches ? 2 * miss : 0);
}

void Simulation::dispatch_first_wave() {
  const uint64_t clusters = launch().cluster_grid().count();
  const uint64_t size = launch().cluster.count();
  const uint64_t groups = std::min(clusters, launch().sm_groups());
  const uint64_t places = std::min<uint64_t>(launch().blocks_per_sm(), divide_up(clusters, groups));
  for (uint32_t index = 0; index < groups; ++index)
    busy_groups_.push_back(&groups_.emplace_back(context_, index * size, places));
  // One block starts in each cycle.
  for (uint64_t cluster = 0; cluster < std::min(clusters, places * groups); ++cluster)
    groups_[cluster % groups].start_cluster(cluster / groups, sampler_.next_block({}).value_or(cluster),
                                            static_cast<Ticks>(cluster * size) * kCycle);
}

engine::Execution::Progress Simulation::advance() {
  if (is_in_detail_) {
    const std::unique_lock lock(detail_mutex_, std::try_to_lock);
    if (!lock) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      return Progress::Stalled;
    }
    if (is_in_detail_) simulate_slice();
    if (is_in_detail_) return Progress::More;
  }
  if (!rest_) return Progress::Drained;
  return rest_->advance();
}

void Simulation::simulate_slice() {
  const int64_t slice = may_wait_ ? kStepsPerWaitingSlice : 1 << 17;
  if (groups_.empty()) dispatch_first_wave();
  const auto effort = [&] { return Checkpoint{.totals = context_.totals}.effort(); };
  for (const int64_t end = effort() + slice; effort() < end;) {
    std::erase_if(busy_groups_, [](const SmGroup* group) { return group->next_time() == kNever; });
    if (busy_groups_.empty() || sampler_.should_stop(effort(), [&] { return checkpoint(now_); })) {
      leave_detail(options_.skips_rest ? std::vector<engine::ClusterRange>() : sampler_.rest());
      return;
    }
    now_ = (*std::ranges::min_element(busy_groups_, {}, &SmGroup::next_time))->next_time();
    if (options_.max_cycles != 0 && std::cmp_greater(now_ / kCycle, options_.max_cycles)) {
      busy_groups_[0]->running_block()->stop(
          engine::Fault::Kind::Timeout,
          text("still running after {} cycles (an endless loop? --max-cycles raises the limit)",
               options_.max_cycles));
    }
    now_ += kQuantum;
    for (SmGroup* group : busy_groups_) group->run_until(now_);
  }
  for (const SmGroup* group : busy_groups_) {
    if (const engine::Block* block = group->running_block()) return check_timeout(*block);
  }
}

void Simulation::leave_detail(std::vector<engine::ClusterRange> rest) {
  tracer_.direct_to(nullptr);
  std::vector<std::unique_ptr<engine::Cluster>> begun;
  for (SmGroup& group : groups_) group.hand_over_clusters(begun);
  if (!rest.empty() || !begun.empty())
    rest_ =
        std::make_unique<engine::ParallelGrid>(launch(), threads_, tool_, std::move(rest), std::move(begun));
  is_in_detail_ = false;
}

uint64_t Simulation::finished_blocks() const {
  return finished_ + (!is_in_detail_ && rest_ ? rest_->finished_blocks() : 0);
}

double Simulation::executed_share() const { return ratio(finished_blocks(), launch().grid.count()); }

Checkpoint Simulation::checkpoint(Ticks time) const {
  Checkpoint now{.time = time, .totals = context_.totals};
  for (size_t i = 0; i < groups_.size(); ++i) {
    for (const Sm& sm : groups_[i].sms()) now.work += sm.work();
    if (i < sampler_.leading_sms()) now.leading_work = now.work;
  }
  return now;
}

Timing Simulation::finish(double instructions) {
  if (earlier_) return kernel_.repeats.repeat(launch(), instructions);
  const bool is_cut_short = !busy_groups_.empty();
  Timing timing;
  Ticks end_time = is_cut_short ? now_ : 0;
  Ticks active = 0;
  for (const SmGroup& group : groups_) {
    for (const Sm& sm : group.sms()) {
      if (!is_cut_short) end_time = std::max(end_time, sm.end_time());
      active += group.next_time() == kNever ? sm.end_time() : now_;
      timing.blocks_per_sm.push_back(sm.blocks_started());
    }
  }
  const Checkpoint end = checkpoint(end_time);
  const Checkpoint whole = sampler_.extrapolate(end, instructions);
  timing.is_extrapolated = is_cut_short || finished_ != launch().grid.count();
  timing.detailed_share = timing.is_extrapolated ? std::min(ratio(end.work, instructions), 1.0) : 1;
  timing.instructions = instructions;
  timing.overhead = overhead();
  timing.duration = whole.time + overhead();
  timing.totals = whole.totals;
  timing.spans = std::move(spans_);
  timing.stalls = std::move(context_.stalls);

  Ticks resident = 0;
  for (Stalls& stalls : timing.stalls) {
    resident += std::reduce(stalls.begin(), stalls.end());
    for (Ticks& ticks : stalls) ticks = std::llround(ratio(ticks, timing.detailed_share));
  }
  timing.active_warps = ratio(resident, active);
  timing.active_ipc = ratio(end.totals[Total::MachineInstructions] * kCycle, active);
  timing.blocks_per_sm.resize(timing.is_extrapolated ? 0 : launch().device->sms);
  if (may_be_sampled_) kernel_.repeats.note(launch(), timing);
  return timing;
}

}  // namespace softwarp::timing
