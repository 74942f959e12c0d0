// The findings that the user does not want to hear of. docs/reference/checking.md has the file's format.
#pragma once

#include "report/findings/defects.h"

namespace softwarp::report {

class Suppressions {
 public:
  // An empty path means none. Throws InputError.
  explicit Suppressions(const std::string& path);

  bool cover(const Defect& defect) const;
  bool cover_all_of(Defect::Kind kind) const { return cover({.kind = kind, .message = ""}); }

 private:
  // Shell patterns, all of which must match. An empty one matches anything.
  struct Rule {
    std::string kind, kernel, file;
  };

  static Rule read_rule(std::string_view line);

  std::vector<Rule> rules_;
};

}  // namespace softwarp::report
