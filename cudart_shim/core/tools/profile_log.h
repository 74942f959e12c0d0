// Reports the launches of a program that is being profiled. Thread-safe.
#pragma once

#include <map>
#include <mutex>

#include "cudart_shim/core/settings.h"

namespace softwarp::core {

class ProfileLog {
 public:
  // Throws InputError.
  ProfileLog(const device::Profile& device, const Settings& settings);

  void add(report::LaunchProfile launch);
  void add(const report::Transfer& transfer);
  void add_library_call(const std::string& name);
  // Why a launch was refused, or did not end well.
  void add_failure(const std::string& message);
  void save();

  // Such a launch, or a library call, takes no simulated time.
  void add_unprofiled_launch(const std::string& kernel);
  bool has_unprofiled_launches() const { return has_unprofiled_launches_; }

 private:
  void print(const report::LaunchProfile& launch);
  void hand_over(const std::string& json_line) const;

  bool is_on_;
  std::string journal_;  // the tool's; without one, the files are written from here
  std::optional<report::Outputs> outputs_;
  std::atomic<bool> has_unprofiled_launches_ = false;
  std::mutex mutex_;
  report::ProgramProfile profile_;
  std::map<std::string, uint64_t> launches_by_kernel_;
};

}  // namespace softwarp::core
