// The checker's findings for a whole program, as text and as JSON.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/tools/check/defect.h"
#include "support/output_file.h"

namespace softwarp::report {

using check::Defect;

// Defects of one kind at the same lines are folded into the first.
class Defects {
 public:
  // False for a repeat.
  bool add(const Defect& defect);
  // Also prints a new one.
  bool add_and_tell(const Defect& defect);
  const std::vector<Defect>& all() const { return all_; }

 private:
  std::vector<Defect> all_;
  std::map<std::string, size_t> by_key_;
};

std::string to_text(const Defect& defect);
// Prints a summary, and writes the JSON file if there is a path. True if all is well.
bool conclude(const Defects& defects, OutputFile& json);
std::string to_json(const Defects& defects);
std::string to_json_line(const Defect& defect);
// Throws InputError.
Defect read_defect(std::string_view json_line);

}  // namespace softwarp::report
