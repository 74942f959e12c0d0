// Simulated figures beside a real GPU's.
#pragma once

#include <span>

#include "report/import/measurements.h"

namespace softwarp::report {

struct Comparison {
  struct Pair {
    std::string_view metric;
    double simulated = 0, measured = 0;

    // Signed, in percent. Nothing if only the measured figure is 0.
    std::optional<double> error() const;
  };
  struct Match {
    std::string kernel, which;
    std::vector<Pair> pairs = {};
    std::vector<std::string> notes = {};
  };
  // One metric over all matches.
  struct Agreement {
    std::string_view metric;
    size_t count = 0;
    double mean_error = 0, mean_absolute_error = 0;
    std::optional<double> correlation = {};
  };

  // Why it compares nothing, if so.
  std::optional<std::string> objection() const;

  std::vector<Match> matches;
  std::vector<Agreement> agreements;
  std::vector<std::string> notes;  // such as what has no match
};

// `clock_mhz` is that of the measured run, for launches that do not say; 0 if it is unknown.
Comparison compare(const ProgramProfile& simulated, std::span<const Measurement> measured, double clock_mhz);

std::string to_text(const Comparison& comparison);
std::string to_html(const Comparison& comparison);

}  // namespace softwarp::report
