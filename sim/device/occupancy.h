// How many blocks of a kernel one SM holds at a time.
#pragma once

#include <cstdint>

#include "sim/device/profile.h"

namespace softwarp::device {

struct BlockResources {
  int64_t threads = 1;
  int64_t registers_per_thread = 0;  // 0 if unknown: registers then limit nothing
  int64_t shared_bytes = 0;          // static and dynamic
};

// 0 if not even one fits.
int64_t blocks_per_sm(const Profile& device, const BlockResources& block);

// The largest block that the register file has room for.
int64_t max_threads_per_block(const Profile& device, int64_t registers_per_thread);

}  // namespace softwarp::device
