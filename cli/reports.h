// What becomes of a profile once its launches are over: files, and a verdict.
#pragma once

#include "cli/options.h"
#include "report/model/gate.h"

namespace softwarp::cli {

class Reports {
 public:
  // Throws InputError, so that a mistake is found before the run.
  explicit Reports(const ReportOptions& options);

  bool save_progress(const report::ProgramProfile& profile) { return outputs_.save_progress(profile); }
  // Returns false, after saying why, if a file could not be written or a condition of --fail-if holds.
  bool finish(const report::ProgramProfile& profile);

 private:
  report::Outputs outputs_;
  std::vector<report::Gate> gates_;
};

}  // namespace softwarp::cli
