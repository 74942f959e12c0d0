// A profiler's figure in our names and base units.
#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

constexpr std::string_view kClockMetric = "sm__cycles_elapsed.avg.per_second";
constexpr std::string_view kDuration = "gpu__time_duration.sum";

// Whether "1,234" or "1.234" is more than a thousand cannot be told from the figure, and a spreadsheet may
// have swapped the marks. But Nsight's tools write two decimals at most, and nvprof does not group digits.
enum class Digits : uint8_t { Grouped, Plain };

struct Figure {
  std::string_view name, unit, value;  // the unit may also follow the value
  Digits digits = Digits::Grouped;
};

// Leaves out what is no number, such as "n/a", and what `metrics` has already. Throws InputError for a time
// in an unknown unit.
void add_figure(Metrics& metrics, const Figure& figure);
std::optional<double> read_number(std::string_view value, Digits digits);

}  // namespace softwarp::report
