// Where the host program called CUDA.
#pragma once

#include <array>
#include <map>

#include "sim/tools/check/defect.h"

namespace softwarp::check {

// The innermost return addresses outside our own libraries. All null on a thread of ours.
using HostCall = std::array<const void*, 6>;
HostCall current_host_call();

class HostLines {
 public:
  // Fills in the function and, with debug information, the line.
  Defect::Event find(const HostCall& call);

 private:
  std::map<HostCall, Defect::Event> known_;
};

}  // namespace softwarp::check
