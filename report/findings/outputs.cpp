#include "report/findings/outputs.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/io.h"
#include "support/text.h"

namespace softwarp::report {

FindingOutputs::FindingOutputs(const FindingPaths& paths) {
  std::set<std::filesystem::path> taken;
  const auto add = [&](const std::string& path, std::string (*render)(const Defects&)) {
    if (path.empty()) return;
    const OutputFile& file = outputs_.emplace_back(Output{OutputFile(path), render}).file;
    if (!taken.insert(std::filesystem::path(file.path()).lexically_normal()).second && !file.is_stream())
      throw InputError(text("{} is named for two reports; give each a file of its own", file.path()));
  };
  add(paths.json, to_json);
  add(paths.sarif, to_sarif);
  add(paths.junit, to_junit);
}

void FindingOutputs::save_progress(const Defects& defects) {
  for (auto& [file, render] : outputs_) {
    if (!file.is_stream()) file.write(render(defects));
  }
}

bool FindingOutputs::conclude(const Defects& defects) {
  if (const std::string summary = summary_of(defects); !summary.empty()) tell_user(summary);
  bool is_good = std::ranges::none_of(defects.all(), &Defect::fails);
  for (auto& [file, render] : outputs_) is_good &= file.finish(render(defects));
  return is_good;
}

}  // namespace softwarp::report
