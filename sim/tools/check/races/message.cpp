#include "sim/tools/check/races/message.h"

#include "sim/tools/check/memory/places.h"
#include "support/text.h"

namespace softwarp::check {

void report_race(LaunchState& launch, const Race& race) {
  const Access& access = race.access;
  const RecordFormat& format = launch.format;
  const Site& other = launch.sites[format.site_of(race.earlier)];
  const ThreadKey thread = format.thread_of(race.earlier);
  const Actor actor{format.block_of(thread), format.warp_of(thread), RecordFormat::lane_of(thread)};
  const bool is_unfinished = format.agent_of(thread) != Agent::Thread;
  Reporter& reporter = launch.reporter;
  reporter.add(
      is_unfinished ? Defect::Kind::UnfinishedCopy : Defect::Kind::Race, access.op(), other.op,
      [&](Defect& defect) {
        const std::string earlier = describe_access(*other.op->instruction, race.earlier_wrote);
        std::string why =
            actor.warp == access.warp.index() ? "another lane of the warp" : "another warp of the block";
        why = text("is not ordered with the {} by {}", earlier, race.in_same_block ? why : "another block");
        if (other.is_strong && access.site.is_strong)
          why += ", since one of them has only its block for a scope";
        if (is_unfinished) why = text("does not come after the wait for the {} there", earlier);
        defect.message = text("the {} at {} {}", access.verb(), reporter.describe_address(race.address), why);
        defect.events = {reporter.event(access.op(), access.actor(race.lane), access.verb()),
                         reporter.event(*other.op, actor, earlier)};
        attach_memory(launch, defect, race.address);
      });
}

}  // namespace softwarp::check
