#include "report/outputs.h"

#include <filesystem>
#include <set>

#include "report/html/report.h"
#include "report/model/json.h"
#include "report/text/csv.h"
#include "report/text/trace.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::report {

Outputs::Outputs(const OutputPaths& paths) {
  std::set<std::filesystem::path> taken;
  const auto add = [&](const std::string& path, std::string (*render)(const ProgramProfile&)) {
    if (path.empty()) return;
    const OutputFile& file = outputs_.emplace_back(Output{OutputFile(path), render}).file;
    if (!taken.insert(std::filesystem::path(file.path()).lexically_normal()).second && !file.is_stream())
      throw InputError(text("{} is named for two reports; give each a file of its own", file.path()));
  };
  add(paths.json, to_json);
  add(paths.csv, to_csv);
  add(paths.html, to_html);
  add(paths.trace, to_trace);
}

bool Outputs::save_progress(const ProgramProfile& profile) {
  const auto start = std::chrono::steady_clock::now();
  if (start < next_save_) return false;
  for (auto& [file, render] : outputs_) {
    try {
      if (!file.is_stream()) file.write(render(profile));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): save() says so, if it still fails then
    }
  }
  next_save_ = start + (20 * (std::chrono::steady_clock::now() - start));
  return true;
}

// One file's failure does not cost the others.
bool Outputs::save(const ProgramProfile& profile) {
  bool is_saved = true;
  for (auto& [file, render] : outputs_) is_saved &= file.finish(render(profile));
  if (const auto omission = omission_from_trace(profile)) tell_user(*omission);
  return is_saved;
}

}  // namespace softwarp::report
