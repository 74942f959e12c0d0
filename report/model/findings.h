// What the checker finds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/ir/types.h"
#include "support/output_file.h"

namespace softwarp::report {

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

// Defects of one kind at the same lines are folded into the first.
class Defects {
 public:
  // False for a repeat.
  bool add(const Defect& defect);
  // Also prints a new one.
  bool add_and_tell(const Defect& defect);
  const std::vector<Defect>& all() const { return all_; }

 private:
  std::vector<Defect> all_;
  std::map<std::string, size_t> by_key_;
};

std::string to_text(const Defect& defect);
// Prints a summary, and writes the JSON file if there is a path. True if all is well.
bool conclude(const Defects& defects, OutputFile& json);
std::string to_json(const Defects& defects);
std::string to_json_line(const Defect& defect);
// Throws InputError.
Defect read_defect(std::string_view json_line);

}  // namespace softwarp::report
