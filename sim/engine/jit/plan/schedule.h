// The order in which compiled code runs a function. It goes down a list of segments, each under a mask, and
// lanes that jump ahead wait where they land until the rest come by. Only the end of a loop leads back.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/analysis/control_flow.h"

namespace softwarp::jit {

constexpr uint32_t kNowhere = ir::ControlFlow::kNowhere;

// Instructions of which only the last may change the flow. Segments refer to each other by position.
struct Segment {
  uint32_t begin = 0, end = 0;
  // Where lanes go on, and where those go that take the last instruction's jump. Nowhere: they exit.
  uint32_t next = kNowhere, target = kNowhere;
  std::vector<uint32_t> successors = {};  // these two, or all the targets of a jump table
  uint32_t loop_end = kNowhere;  // of the innermost loop that it is in; for a loop's end, the next one
  // It has no instructions, and its `next` is the loop's first segment.
  bool is_loop_end = false;
  // The interpreter takes over at its last instruction, or after it if that is an ordinary one.
  bool deoptimizes = false;

  // The first moment at which lanes may be waiting here: 2p during segment p, and 2p + 1 after it.
  uint32_t waited_from = kNowhere;
  uint32_t next_waited = kNowhere;  // the nearest segment where lanes may wait after this one
  bool has_waiting_lanes = false;   // lanes may be waiting elsewhere while it runs

  bool is_waited() const { return waited_from != kNowhere; }
};

// Leaves out what cannot be reached.
std::vector<Segment> schedule(const ir::Function& function);
// Works out where lanes may wait, given which segments may send them different ways.
void find_waits(std::vector<Segment>& segments, const std::vector<bool>& diverges);

}  // namespace softwarp::jit
