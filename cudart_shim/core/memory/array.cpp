#include "cudart_shim/core/memory/array.h"

#include <algorithm>

#include "cudart_shim/core/error.h"
#include "support/bits.h"
#include "support/text.h"

namespace softwarp::core {

void Array::allocate(Device& device) {
  const std::span levels(image.levels.data(), image.level_count);
  const unsigned shrinking_axes = image.is_layered || image.is_cube ? 2 : 3;
  uint64_t bytes = 0;
  for (size_t i = 0; i < levels.size(); ++i) {
    levels[i].size = levels[0].size;
    for (unsigned axis = 0; axis < shrinking_axes; ++axis)
      levels[i].size[axis] = std::max(levels[0].size[axis] >> i, 1U);
    levels[i].pitch = uint64_t{levels[i].size[0]} * image.format.bytes();
    levels[i].address = bytes;
    bytes += round_up(levels[i].slice_pitch() * levels[i].size[2], memory::AddressSpace::kAlignment);
  }
  storage = std::make_shared<DeviceBuffer>(device, memory::Allocation{.size = bytes});
  for (memory::ImageLevel& level : levels) level.address += storage->address();
}

Layout Array::locate(uint64_t x, uint64_t y, uint64_t z, const Extent& extent) const {
  const memory::ImageLevel& level = image.levels[0];
  const auto fits = [](uint64_t first, uint64_t count, uint64_t size) {
    return first <= size && count <= size - first;
  };
  if (!fits(x, extent.width, level.pitch) || !fits(y, extent.height, level.size[1]) ||
      !fits(z, extent.depth, level.size[2])) {
    throw Error(
        Status::InvalidValue,
        text("a copy of {} bytes by {} by {} at ({},{},{}) does not fit in an array of {} bytes by {} by {}",
             extent.width, extent.height, extent.depth, x, y, z, level.pitch, level.size[1], level.size[2]));
  }
  return {level.row(y, z) + x, level.pitch, level.slice_pitch()};
}

uint64_t TextureObjects::create(const memory::Texture& texture, Attributes description) {
  const std::scoped_lock lock(mutex_);
  remove_retired();
  const uint64_t handle = table_.add(texture);
  require(handle != 0, Status::OutOfMemory);
  descriptions_[handle] = std::move(description);
  return handle;
}

void TextureObjects::check(uint64_t handle, memory::Texture::Use use) const {
  require(descriptions_.contains(handle) && table_.find(handle, use));
}

Attributes TextureObjects::description(uint64_t handle, memory::Texture::Use use) {
  const std::scoped_lock lock(mutex_);
  check(handle, use);
  return descriptions_[handle];
}

void TextureObjects::destroy(uint64_t handle, memory::Texture::Use use, std::vector<TaskPtr> users) {
  const std::scoped_lock lock(mutex_);
  check(handle, use);
  descriptions_.erase(handle);
  retired_.emplace_back(handle, std::move(users));
  remove_retired();
}

void TextureObjects::remove_retired() {
  for (; !retired_.empty() && std::ranges::all_of(retired_.front().second, &Task::is_done);
       retired_.pop_front())
    table_.remove(retired_.front().first);
}

void TextureObjects::clear() {
  const std::scoped_lock lock(mutex_);
  descriptions_.clear();
  retired_.clear();
  table_.clear();
}

}  // namespace softwarp::core
