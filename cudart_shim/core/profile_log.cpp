#include "cudart_shim/core/profile_log.h"

#include "cudart_shim/core/error.h"
#include "support/io.h"

namespace softwarp::core {

// The file is also written along the way, for a program that never reaches its end. That may take a
// twentieth of the time.
void ProfileLog::add(report::LaunchProfile launch) {
  tell_user(report::to_summary(device_, launch));
  if (json_path_.empty()) return;
  const std::scoped_lock lock(mutex_);
  launches_.push_back(std::move(launch));
  const auto start = std::chrono::steady_clock::now();
  if (start < next_save_) return;
  write();
  next_save_ = start + (20 * (std::chrono::steady_clock::now() - start));
}

void ProfileLog::save() {
  const std::scoped_lock lock(mutex_);
  if (!json_path_.empty()) write();
}

void ProfileLog::write() {
  try {
    replace_file(json_path_, report::to_json(device_, launches_));
  } catch (const InputError& error) {
    tell_user_once(error.what());
  }
}

}  // namespace softwarp::core
