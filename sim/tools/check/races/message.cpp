#include "sim/tools/check/races/message.h"

#include "sim/tools/check/memory/places.h"
#include "support/text.h"

namespace softwarp::check {
namespace {

using Kind = Defect::Kind;

Agent earlier_agent(const Shard& shard, const Conflict& conflict) {
  return shard.format.agent_of(shard.format.thread_of(conflict.earlier));
}

std::string why_not_strong_enough(const Site& a, const Site& b) {
  if (!a.is_strong || !b.is_strong) return "";
  return text(", since one of them has only its {} for a scope",
              std::min(a.scope, b.scope) == Scope::Block ? "block" : "cluster");
}

// `explain(site, verb)`, about the earlier access, goes on from "the read at 0x...".
template <class Explain>
void report(Shard& shard, Kind kind, const Conflict& conflict, std::string_view remedy, Explain explain) {
  const Access& access = conflict.access;
  const RecordFormat& format = shard.format;
  const Site& other = shard.sites[format.site_of(conflict.earlier)];
  Reporter& reporter = shard.reporter;
  reporter.add(kind, access.op(), other.op, [&](Defect& defect) {
    const Actor actor = Actor::of(format, conflict.earlier);
    const std::string earlier = describe_access(*other.op->instruction, conflict.earlier_wrote);
    defect.message = text("the {} at {} {}", access.verb(), reporter.describe_address(conflict.address),
                          explain(other, earlier));
    defect.events = {reporter.event(access.op(), access.actor(conflict.lane), access.verb()),
                     reporter.event(*other.op, actor, earlier)};
    defect.remedy = remedy;
    attach_memory(shard, defect, conflict.address);
  });
}

}  // namespace

void report_race(Shard& shard, const Conflict& conflict) {
  const Agent agent = earlier_agent(shard, conflict);
  if (agent != Agent::Thread) {
    return report(shard, Kind::UnfinishedCopy, conflict,
                  agent == Agent::BulkWrite
                      ? "wait with cp.async.bulk.wait_group; its .read form does not wait for the writes"
                      : "",
                  [](const Site&, const std::string& earlier) {
                    return text("does not come after the wait for the {} there", earlier);
                  });
  }
  const bool is_in_warp =
      conflict.distance == Scope::Block &&
      shard.format.warp_of(shard.format.thread_of(conflict.earlier)) == conflict.access.warp.index();
  const bool needs_hint = is_in_warp && shard.sites.has_exchanges;
  report(shard, Kind::Race, conflict,
         needs_hint ? "put __syncwarp() between them; a vote or a shuffle orders no memory" : "",
         [&](const Site& other, const std::string& earlier) {
           const char* in_block = is_in_warp ? "another lane of the warp" : "another warp of the block";
           return text("is not ordered with the {} by {}{}", earlier,
                       conflict.distance == Scope::Block ? in_block : "another block",
                       why_not_strong_enough(other, conflict.access.site));
         });
}

void report_stale_read(Shard& shard, const Conflict& conflict) {
  report(shard, Kind::StaleRead, conflict,
         "read it without __ldg(), and through a pointer that is not const __restrict__",
         [](const Site&, const std::string& earlier) {
           return text("goes through the read-only cache, which need not see this kernel's {} there",
                       earlier);
         });
}

// CUTLASS has wgmma read what cp.async wrote with no fence between them.
void report_missing_proxy_fence(Shard& shard, const Conflict& conflict) {
  report(shard, earlier_agent(shard, conflict) == Agent::Copy ? Kind::WeakOrder : Kind::MissingFence,
         conflict, "put fence.proxy.async between them", [](const Site&, const std::string& earlier) {
           return text("goes through the async proxy, and no proxy fence orders the {} before it", earlier);
         });
}

void report_narrow_fence(Shard& shard, const Conflict& conflict) {
  report(shard, Kind::MissingFence, conflict, "put __threadfence() before the flag is written",
         [](const Site&, const std::string& earlier) {
           return text("may miss another block's {}, since the fence after that does not reach this block",
                       earlier);
         });
}

void report_hearsay(Shard& shard, const Conflict& conflict) {
  report(shard, Kind::WeakOrder, conflict, "put __syncwarp() after the other lane's wait",
         [](const Site&, const std::string& earlier) {
           return text("follows the {} there only through another lane's wait and a vote or a shuffle",
                       earlier);
         });
}

void report_late_visit(Shard& shard, Record visit, uint64_t address) {
  const RecordFormat& format = shard.format;
  const Site& site = shard.sites[format.site_of(visit)];
  Reporter& reporter = shard.reporter;
  reporter.add(Kind::UseAfterFree, *site.op, nullptr, [&](Defect& defect) {
    const std::string verb = describe_access(*site.op->instruction, writes(site.use));
    defect.message = text("the {} at {} is not ordered before that block's exit", verb,
                          reporter.describe_address(address));
    defect.events = {reporter.event(*site.op, Actor::of(format, visit), verb)};
    defect.remedy = "end the kernel with cluster.sync()";
  });
}

void report_missing_acquire(Shard& shard, const Conflict& conflict) {
  report(shard, Kind::WeakOrder, conflict,
         "read the flag with an acquire, or put __threadfence() after that read",
         [](const Site&, const std::string& earlier) {
           return text("follows another block's {} only through a flag that nothing acquires", earlier);
         });
}

void report_race_across(Shard& shard, uint64_t address, const Touch& earlier, const Touch& later,
                        std::optional<Actor> actor) {
  const Site& other = shard.sites.of(earlier);
  const Site& own = shard.sites.of(later);
  Reporter& reporter = shard.reporter;
  reporter.add(Kind::Race, *own.op, other.op, [&](Defect& defect) {
    const std::string first = describe_access(*other.op->instruction, writes(earlier.use));
    const std::string second = describe_access(*own.op->instruction, writes(later.use));
    defect.message = text("the {} at {} is not ordered with the {} by another block{}", second,
                          reporter.describe_address(address), first, why_not_strong_enough(other, own));
    defect.events = {reporter.event(*own.op, actor, second), reporter.event(*other.op, std::nullopt, first)};
    attach_memory(shard, defect, address);
  });
}

}  // namespace softwarp::check
