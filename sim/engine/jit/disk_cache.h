// Keeps object files between runs. Nothing that goes wrong here is an error: it only costs time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace softwarp::jit {

// Any number of threads and processes may share a folder.
class DiskCache {
 public:
  struct Options {
    std::string folder;  // empty for no cache
    uint64_t bytes = 0;
  };

  // `build` tells compilers apart.
  DiskCache(Options options, std::string build) : options_(std::move(options)), build_(std::move(build)) {}

  std::optional<std::string> find(const std::string& module) const;
  void keep(const std::string& module, const std::string& object) const;

 private:
  bool is_private() const;
  std::filesystem::path path_of(const std::string& key) const;
  void trim() const;

  Options options_;
  std::string build_;
};

}  // namespace softwarp::jit
