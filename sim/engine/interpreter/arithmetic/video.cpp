// The handlers of the video instructions: PTX ISA 9.7.18.
#include "sim/semantics/arithmetic/video.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {
namespace {

Handler select_video() {
  return per_lane([](const Instruction& video, uint32_t a, uint32_t b, uint32_t c, uint32_t to,
                     uint32_t from_a,
                     uint32_t from_b) { return compute_video(video, a, b, c, to, from_a, from_b); });
}

}  // namespace

HANDLER(VAdd) { return select_video(); }
HANDLER(VSub) { return select_video(); }
HANDLER(VAbsDiff) { return select_video(); }
HANDLER(VMin) { return select_video(); }
HANDLER(VMax) { return select_video(); }
HANDLER(VAvrg) { return select_video(); }
HANDLER(VShl) { return select_video(); }
HANDLER(VShr) { return select_video(); }
HANDLER(VMad) { return select_video(); }
HANDLER(VSet) { return select_video(); }

}  // namespace softwarp::engine
