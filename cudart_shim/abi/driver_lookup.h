// Finds the driver's functions by name, for either API.
#pragma once

#include <cstdint>

namespace softwarp::driver {

struct Found {
  // Numbered as in both APIs.
  enum class Outcome : uint8_t { Success, NoSuchSymbol, VersionTooLow };

  void* address;
  Outcome outcome;
};

// `name` is without any suffix, and `version` as in 12000 for CUDA 12.0. Throws Error if that is newer than
// ours. It has a plain name so that it can stay visible to the other runtime.
extern "C" Found softwarp_find_driver_function(const char* name, unsigned version, bool is_per_thread);

}  // namespace softwarp::driver
