// Keeps lowered and compiled code between runs. Nothing that goes wrong here is an error: it only costs time.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace softwarp {

// Any number of threads and processes may share a folder.
class DiskCache {
 public:
  struct Options {
    std::string folder;  // empty for no cache
    uint64_t bytes = 0;
  };

  // `build` tells apart the programs that make the objects.
  DiskCache(Options options, std::string build) : options_(std::move(options)), build_(std::move(build)) {}

  // Of one of our shared libraries. It differs from build to build.
  static std::string identity_of(const std::filesystem::path& library);

  std::optional<std::string> find(const std::string& name) const;
  void keep(const std::string& name, const std::string& object) const;

 private:
  bool is_private() const;
  std::filesystem::path path_of(const std::string& key) const;
  void trim() const;

  Options options_;
  std::string build_;
  mutable std::atomic<uint64_t> kept_ = 0;  // bytes
};

}  // namespace softwarp
