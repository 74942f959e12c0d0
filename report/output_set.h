// The files that one report goes to, each in its own format.
#pragma once

#include <filesystem>
#include <vector>

#include "support/io.h"
#include "support/output_file.h"
#include "support/text.h"

namespace softwarp::report {

template <class Report>
class OutputSet {
 public:
  struct Output {
    OutputFile file;
    std::string (*render)(const Report&);
  };

  // An empty path means no file. Throws InputError if it could not be written.
  void add(const std::string& path, std::string (*render)(const Report&)) {
    if (path.empty()) return;
    const OutputFile file(path);
    const auto name_of = [](const OutputFile& each) {
      return std::filesystem::path(each.path()).lexically_normal();
    };
    for (const Output& other : outputs_) {
      if (name_of(other.file) == name_of(file) && !file.is_stream())
        throw InputError(text("{} is named for two reports; give each a file of its own", file.path()));
    }
    outputs_.push_back({file, render});
  }

  // False, after saying why, if a file could not be written. One file's failure does not cost the others.
  bool finish(const Report& report) {
    bool is_saved = true;
    for (auto& [file, render] : outputs_) is_saved &= file.finish(render(report));
    return is_saved;
  }

  auto begin() { return outputs_.begin(); }
  auto end() { return outputs_.end(); }

 private:
  std::vector<Output> outputs_;
};

}  // namespace softwarp::report
