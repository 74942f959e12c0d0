// A condition of --fail-if.
#pragma once

#include <span>

#include "report/model/profile.h"

namespace softwarp::report {

class Gate {
 public:
  // From "METRIC>VALUE" and the like. Throws InputError.
  Gate(const std::string& condition, std::span<const std::string> known_metrics);

  // Why the profile fails, if it does. One with nothing to judge, or with launches missing, fails too.
  std::optional<std::string> objection(const ProgramProfile& profile) const;

 private:
  bool holds(double figure) const;

  std::string condition_, metric_, relation_;
  double limit_ = 0;
};

}  // namespace softwarp::report
