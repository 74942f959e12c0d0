#include "sim/timing/gpu/sm_group.h"

#include <algorithm>

namespace softwarp::timing {

SmGroup::SmGroup(SmContext& context, uint32_t first_sm, uint32_t places)
    : context_(context), first_sm_(first_sm), places_(places) {
  for (uint32_t rank = 0; rank < context.launch.cluster.count(); ++rank)
    sms_.emplace_back(context, *this, first_sm + rank, places);
}

void SmGroup::start_cluster(uint32_t place, uint64_t number, Ticks time) {
  Place& own = places_[place];
  if (!own.cluster)
    own.cluster = std::make_unique<engine::Cluster>(context_.launch, &context_.tracer, &context_.cycle);
  own.cluster->start(number, first_sm_);
  own.start = time;
  for (size_t rank = 0; rank < sms_.size(); ++rank)
    sms_[rank].start_block(place, own.cluster->block(rank), time);
}

void SmGroup::settle(uint32_t place, Ticks now) {
  const Place& own = places_[place];
  const engine::Cluster& cluster = *own.cluster;
  for (uint32_t releases = ~cluster.releases();
       std::exchange(releases, cluster.releases()) != cluster.releases();) {
    for (Sm& sm : sms_) sm.wake_warps(place, now);
  }
  if (std::ranges::any_of(sms_, [&](const Sm& sm) { return sm.has_running_warps(place); })) return;
  if (!cluster.finished()) cluster.report_deadlock();

  Ticks end = 0;
  for (uint32_t rank = 0; rank < sms_.size(); ++rank) {
    const Ticks own_end = sms_[rank].end_block(place);
    context_.note_block({cluster.block(rank).number(), first_sm_ + rank, place, own.start, own_end});
    end = std::max(end, own_end);
  }
  if (const auto next = context_.next_cluster(end))
    start_cluster(place, *next, end + (context_.launch.device->block_latency * kCycle));
}

Ticks SmGroup::next_time() const { return std::ranges::min_element(sms_, {}, &Sm::next_time)->next_time(); }

void SmGroup::run_until(Ticks end) {
  for (Sm& sm : sms_) sm.run_until(end);
}

const engine::Block* SmGroup::running_block() const {
  const auto found = std::ranges::find_if(places_, &Place::is_running);
  return found == places_.end() ? nullptr : &found->cluster->running_block();
}

void SmGroup::hand_over_clusters(std::vector<std::unique_ptr<engine::Cluster>>& clusters) {
  for (Place& place : places_) {
    if (place.is_running()) clusters.push_back(std::move(place.cluster));
  }
}

}  // namespace softwarp::timing
