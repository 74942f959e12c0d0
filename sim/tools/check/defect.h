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
};

}  // namespace softwarp::check
