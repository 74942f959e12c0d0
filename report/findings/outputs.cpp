#include "report/findings/outputs.h"

#include <algorithm>

#include "support/io.h"

namespace softwarp::report {

FindingOutputs::FindingOutputs(const FindingPaths& paths) {
  outputs_.add(paths.json, to_json);
  outputs_.add(paths.sarif, to_sarif);
  outputs_.add(paths.junit, to_junit);
}

void FindingOutputs::save_progress(const Defects& defects) {
  for (auto& [file, render] : outputs_) {
    if (!file.is_stream()) file.write(render(defects));
  }
}

bool FindingOutputs::conclude(const Defects& defects) {
  if (const std::string summary = summary_of(defects); !summary.empty()) tell_user(summary);
  return outputs_.finish(defects) && std::ranges::none_of(defects.all(), &Defect::fails);
}

}  // namespace softwarp::report
