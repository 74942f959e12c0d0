// The global memory of `softwarp kernel`, and the options that fill and print it.
#pragma once

#include <string>

#include "sim/memory/address_space.h"

namespace softwarp::cli {

// Everything here throws InputError.
class FlatMemory {
 public:
  // A whole number of pages, so that the first word past the end faults.
  static constexpr int64_t kWords = int64_t{1} << 26;

  struct Read {
    int64_t first = 0, count = 0;
    bool as_floats = false;
  };

  explicit FlatMemory(memory::AddressSpace& memory);

  uint64_t base() const { return base_; }
  // ADDR=VALUES, where the values are numbers and inclusive ranges, separated by commas.
  void write(const std::string& option);
  // ADDR:COUNT, or ADDR:COUNT:f32.
  static Read parse_read(const std::string& option);
  std::string read(const Read& range) const;

 private:
  uint64_t base_;
  int32_t* words_;
};

}  // namespace softwarp::cli
