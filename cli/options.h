// The options of every command that runs something.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace softwarp::cli {

struct CommonOptions {
  std::string device;
  std::vector<std::string> overrides;
  std::string engine;
  std::optional<int> gpus;
  std::optional<unsigned> threads;
  std::optional<double> timeout;
  std::string json;
};

}  // namespace softwarp::cli
