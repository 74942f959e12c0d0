// What ncu, nsys, nvprof or our own capture says about a run on a real GPU.
#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

struct Measurement {
  std::string kernel;
  bool is_mean = false;  // of all that kernel's launches, and not of one
  Metrics metrics = {};
};

// Never none. Throws InputError, which starts with `origin`.
std::vector<Measurement> read_measurements(std::string_view contents, const std::string& origin);

}  // namespace softwarp::report
