// Bounds-checked reading of binary data.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/io.h"

namespace softwarp::binary {

inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw InputError("the binary is truncated or damaged");
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, uint64_t offset) {
  T value;
  slice(bytes, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace softwarp::binary
