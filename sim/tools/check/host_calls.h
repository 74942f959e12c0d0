// Where the host program called CUDA.
#pragma once

#include <array>
#include <map>

#include "sim/tools/check/defect.h"

namespace softwarp::check {

// The innermost return addresses outside our own libraries. All null on a thread of ours.
using HostCall = std::array<const void*, 10>;
HostCall current_host_call();
// For a signal's handler: from the instruction that it has interrupted.
HostCall interrupted_host_call(const void* instruction);

class HostLines {
 public:
  // Each has its function and, with debug information, its line.
  struct Lines {
    Defect::Event own;
    std::optional<Defect::Event>
        caller;  // if that is in another file, as where a header wraps CUDA's functions
  };

  const Lines& find(const HostCall& call);

 private:
  std::map<HostCall, Lines> known_;
};

}  // namespace softwarp::check
