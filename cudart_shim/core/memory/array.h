// CUDA arrays, and the texture and surface objects of a device.
#pragma once

#include <map>
#include <mutex>

#include "cudart_shim/core/blob.h"
#include "cudart_shim/core/memory/device_buffer.h"
#include "cudart_shim/core/memory/transfer.h"
#include "cudart_shim/core/tasks/scheduler.h"
#include "sim/memory/texture.h"

namespace softwarp::core {

// Texels lie row by row, with no padding. A mipmap is an Array with several levels, each an Array too.
struct Array {
  memory::Texture image;  // all but its use and sampler
  BufferPtr storage = {};
  std::vector<uint64_t> level_handles = {};
  bool is_level = false;  // of a mipmap, which owns it
  Blob description = {};

  // Fills in the levels after the first, whose size is given, and allocates them. Throws Error.
  void allocate(Device& device);
  // Where a stretch that starts at byte `x` of row `y` in slice `z` is. Throws Error unless all of it is
  // inside.
  Layout locate(uint64_t x, uint64_t y, uint64_t z, const Extent& extent) const;
};

// Thread-safe. All throw Error.
class TextureObjects {
 public:
  explicit TextureObjects(memory::TextureTable& table) : table_(table) {}

  uint64_t create(const memory::Texture& texture, Attributes description);
  Attributes description(uint64_t handle, memory::Texture::Use use);
  // Programs destroy an object right after the launch that uses it, so it lasts until `users` have ended.
  void destroy(uint64_t handle, memory::Texture::Use use, std::vector<TaskPtr> users);
  void clear();

 private:
  void check(uint64_t handle, memory::Texture::Use use) const;
  void remove_retired();

  memory::TextureTable& table_;
  std::mutex mutex_;
  std::map<uint64_t, Attributes> descriptions_;
  std::deque<std::pair<uint64_t, std::vector<TaskPtr>>> retired_;
};

}  // namespace softwarp::core
