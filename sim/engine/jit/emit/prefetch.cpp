// A warp has too few accesses in flight for the host to notice a stream early enough. So compiled code asks
// for what a later round of the loop will need, or else a later block.
#include "sim/engine/jit/emit/context.h"
#include "support/text.h"

namespace softwarp::jit {

void prefetch(Context& context, const AccessSite& site, const Value& latest, const Stream& stream) {
  constexpr int64_t kRoundsAhead = 4;
  constexpr int64_t kBlocksAhead = 4;
  constexpr int64_t kWidestStream = 512;
  if (!may_be_global(context.instruction(site.instruction)) || stream.stride <= 0 ||
      stream.highest - stream.lowest > kWidestStream)
    return;

  Value distance =
      context.builder.constant(kLong, kBlocksAhead * stream.stride * context.plan.geometry.block.x);
  if (site.latest != kNowhere) {
    const Value now = stream.hosts[0].convert("ptrtoint", kLong);
    distance = (now - latest.load(kLong)) * now.like(kRoundsAhead);
    latest.store(now);
  }
  for (const Value& host : stream.hosts) {
    const Value ahead = host.at(distance);
    for (int64_t step = stream.lowest; step <= stream.highest; step += engine::kCacheLine)
      context.builder.emit(text("call void @llvm.prefetch({}, i32 0, i32 3, i32 1)", ahead.at(step).typed()));
  }
}

}  // namespace softwarp::jit
