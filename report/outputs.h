// The files that a profile goes to.
#pragma once

#include <chrono>

#include "report/model/profile.h"
#include "report/output_set.h"

namespace softwarp::report {

// An empty path means no such file.
struct OutputPaths {
  std::string json, csv, html, trace;

  auto each() {
    return std::array{std::pair("JSON", &json), std::pair("CSV", &csv), std::pair("HTML", &html),
                      std::pair("TRACE", &trace)};
  }
  bool any() const { return !json.empty() || !csv.empty() || !html.empty() || !trace.empty(); }
};

// Each file is replaced whole.
class Outputs {
 public:
  // Throws InputError if one of the files could not be written.
  explicit Outputs(const OutputPaths& paths);

  // For a run that may never reach its end. To take a twentieth of the time at most, it may do nothing and
  // return false. It leaves errors to save().
  bool save_progress(const ProgramProfile& profile);
  // Returns false, after saying why, if a file could not be written.
  bool save(const ProgramProfile& profile);

 private:
  OutputSet<ProgramProfile> outputs_;
  std::chrono::steady_clock::time_point next_save_;
};

}  // namespace softwarp::report
