// The options that several commands share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/findings/outputs.h"
#include "report/outputs.h"

namespace softwarp::cli {

struct DeviceOptions {
  std::string device;
  std::vector<std::string> overrides;
};

struct ReportOptions {
  report::OutputPaths paths;
  std::vector<std::string> gates;

  bool any() const { return paths.any() || !gates.empty(); }
};

// Of every command that runs something.
struct CommonOptions : DeviceOptions {
  std::string engine;
  std::optional<int> gpus;
  std::optional<unsigned> threads;
  std::optional<double> timeout;
  std::optional<int64_t> seed;
  bool exact = false;
  ReportOptions reports;
  std::string sarif, junit, suppressions;  // files of the checker's

  report::FindingPaths finding_paths() const { return {reports.paths.json, sarif, junit}; }
};

// "4", "4,2" or "4x2x2". Throws InputError.
ir::Dim3 parse_size(std::string_view option, const std::string& written, uint32_t otherwise);

}  // namespace softwarp::cli
