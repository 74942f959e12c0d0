// One bug that the checker has found.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/ir/types.h"

namespace softwarp::check {

struct Defect {
  enum class Kind : uint8_t {
    OutOfBounds,
    Misaligned,
    UseAfterFree,
    BadFree,
    BadCopy,
    Leak,
    Uninitialized,
    Race,
    UnfinishedCopy,
    DivergentBarrier,
    SyncMask,
    Deadlock,
    Fault,  // whatever else ends a launch
    RefusedLaunch,
    Unsupported,
    Unchecked,  // what may have run, but has no verdict
    StreamRace,
    HostRace,
    StaleRead,
    MissingFence,
    WeakOrder,  // only a warning
  };

  // One step of the story, in a kernel or on the host.
  struct Event {
    std::string action;
    std::string file = {};
    uint32_t line = 0;          // 0 without line information
    uint32_t ptx_line = 0;      // 0 for the host and the teaching ISA
    std::string function = {};  // on the host
    std::string text = {};      // of the line
    std::optional<ir::Dim3> block = {}, thread = {};
    std::string stream = {}, kernel = {};  // in a race between tasks
  };

  struct Memory {
    std::string space;
    uint64_t address = 0, size = 0;
    std::string description;
  };

  Kind kind = Kind::Fault;
  std::string message;
  std::string kernel = {};         // empty for the host
  std::vector<Event> events = {};  // the first is where it is reported
  std::optional<Memory> allocation = {};
  uint64_t count = 1;  // how often it happened
  std::string remedy = {};
  bool is_suppressed = false;

  bool is_warning() const { return kind == Kind::WeakOrder; }
  bool fails() const { return !is_warning() && !is_suppressed; }
};

}  // namespace softwarp::check
