// The results of one program in many configurations. docs/reference/sweeps.md describes their forms.
#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

struct KernelMeans {
  std::string kernel;
  uint64_t launches = 0;
  Metrics means = {};
  std::vector<std::string_view> extrapolated = {};
};

struct PointResult {
  enum class Status : uint8_t { Pending, Ok, Incomplete, Failed };

  std::vector<std::string> values;  // one for each axis
  std::string folder;
  Status status = Status::Pending;
  std::string error = {};
  std::vector<KernelMeans> kernels = {};
};

struct Sweep {
  std::string title;
  std::vector<std::string> axes;  // the first is the device
  std::vector<PointResult> points = {};
};

std::vector<KernelMeans> means_by_kernel(const ProgramProfile& profile);
std::string_view name_of(PointResult::Status status);
// "a100 sms=54 N=256"
std::string label_of(const Sweep& sweep, const PointResult& point,
                     std::optional<size_t> without_axis = std::nullopt);
// Whether the CSV has a column of that name for every sweep.
bool is_fixed_column(std::string_view name);

std::string to_csv(const Sweep& sweep);
// For each kernel, the metric along one axis, with a line for each combination of the others.
std::string to_html(const Sweep& sweep, size_t axis, const std::string& metric);

}  // namespace softwarp::report
