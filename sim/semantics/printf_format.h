// Device-side printf, as the CUDA Programming Guide specifies it under "Formatted Output".
#pragma once

#include <cstdint>
#include <string>

namespace softwarp::semantics {

// Memory at generic addresses, as one thread sees it.
class ThreadMemory {
 public:
  virtual ~ThreadMemory() = default;
  virtual uint64_t read(uint64_t address, unsigned bytes) const = 0;  // throws Fault
  std::string read_string(uint64_t address, size_t most = std::string::npos) const;
};

struct Formatted {
  std::string output;
  int arguments = 0;  // how many were used, which is what printf returns on a device; -1 without a format
  uint64_t record_size = 0;  // of the format's address and those arguments
};

// `arguments` points at the values, each aligned to its size after C's default promotions.
Formatted format_device_printf(const ThreadMemory& memory, uint64_t format, uint64_t arguments);

}  // namespace softwarp::semantics
