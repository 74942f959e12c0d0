#include "cli/reports.h"

#include "sim/tools/profile/metrics.h"
#include "support/io.h"

namespace softwarp::cli {

Reports::Reports(const ReportOptions& options) : outputs_(options.paths) {
  for (const std::string& condition : options.gates) gates_.emplace_back(condition, profiler::metric_names());
}

bool Reports::finish(const report::ProgramProfile& profile) {
  bool is_good = outputs_.save(profile);
  for (const report::Gate& gate : gates_) {
    if (const auto objection = gate.objection(profile)) {
      tell_user(*objection);
      is_good = false;
    }
  }
  return is_good;
}

}  // namespace softwarp::cli
