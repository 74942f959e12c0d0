// Collects and reports the launches of a program that is being profiled. Thread-safe.
#pragma once

#include <chrono>
#include <mutex>

#include "sim/report/profile.h"

namespace softwarp::core {

class ProfileLog {
 public:
  ProfileLog(const device::Profile& device, std::string json_path)
      : device_(device), json_path_(std::move(json_path)) {}

  void add(report::LaunchProfile launch);
  void save();

 private:
  void write();

  const device::Profile& device_;
  std::string json_path_;  // empty for no file
  std::mutex mutex_;
  std::vector<report::LaunchProfile> launches_;
  std::chrono::steady_clock::time_point next_save_;
};

}  // namespace softwarp::core
