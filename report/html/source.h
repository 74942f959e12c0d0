// A launch's source lines beside their counts, for templates/source.html.
#pragma once

#include "report/html/render.h"
#include "report/model/profile.h"
#include "support/source_files.h"

namespace softwarp::report::html {

class SourceListings {
 public:
  // A line's anchor is `prefix` and its index in launch.lines.
  Data annotate(const LaunchProfile& launch, const std::string& prefix);

 private:
  SourceFiles files_;
};

}  // namespace softwarp::report::html
