#include "report/outputs.h"

#include "report/html/report.h"
#include "report/model/json.h"
#include "report/text/csv.h"
#include "report/text/trace.h"
#include "support/io.h"

namespace softwarp::report {

Outputs::Outputs(const OutputPaths& paths) {
  outputs_.add(paths.json, to_json);
  outputs_.add(paths.csv, to_csv);
  outputs_.add(paths.html, to_html);
  outputs_.add(paths.trace, to_trace);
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

bool Outputs::save(const ProgramProfile& profile) {
  const bool is_saved = outputs_.finish(profile);
  if (const auto omission = omission_from_trace(profile)) tell_user(*omission);
  return is_saved;
}

}  // namespace softwarp::report
