// The files that the checker's findings go to.
#pragma once

#include "report/findings/defects.h"
#include "report/output_set.h"

namespace softwarp::report {

// An empty path means no such file.
struct FindingPaths {
  std::string json, sarif, junit;
};

std::string to_sarif(const Defects& defects);
std::string to_junit(const Defects& defects);

// Each file is replaced whole.
class FindingOutputs {
 public:
  // Throws InputError if one of the files could not be written.
  explicit FindingOutputs(const FindingPaths& paths);

  // For a run that may yet crash. Throws InputError.
  void save_progress(const Defects& defects);
  // Prints a summary, and writes the files. True if all is well.
  bool conclude(const Defects& defects);

 private:
  OutputSet<Defects> outputs_;
};

}  // namespace softwarp::report
