// The user's source files, by line.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace softwarp {

class SourceFiles {
 public:
  // Empty if the file cannot be read.
  const std::vector<std::string>& lines_of(const std::string& file);
  // From 1. Empty if there is no such line.
  std::string line(const std::string& file, size_t number);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace softwarp
