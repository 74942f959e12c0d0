#include <gmock/gmock.h>

#include "tests/cudart_shim/core/parts.h"

namespace softwarp::test {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

TEST(DeviceMemory, EachDeviceHasItsOwnCapacity) {
  core::Platform& platform = make_platform();
  core::Device& device = platform.device(0);
  const memory::Allocation most = device.allocate({.size = 48 * kMebibyte});
  EXPECT_EQ(device.free_memory(), 16 * kMebibyte);
  EXPECT_EQ(status_of([&] { device.allocate({.size = 32 * kMebibyte}); }), core::Status::OutOfMemory);
  EXPECT_EQ(status_of([&] { platform.device(1).allocate({.size = 32 * kMebibyte}); }), core::Status::Ok);
  EXPECT_TRUE(device.release(most));
  EXPECT_FALSE(device.release(most));
  EXPECT_EQ(device.free_memory(), 64 * kMebibyte);
}

TEST(DeviceMemory, APeerNeedsAccessAndAResetEndsIt) {
  core::Platform& platform = make_platform();
  const uint64_t address = platform.device(0).allocate({.size = 4}).address;
  EXPECT_FALSE(platform.memory().may_read(address, 1));
  EXPECT_TRUE(platform.device(1).set_peer_access(0, true));
  EXPECT_TRUE(platform.memory().may_read(address, 1));
  platform.contexts().reset(platform.device(1));
  EXPECT_FALSE(platform.memory().may_read(address, 1));
  EXPECT_TRUE(platform.memory().may_read(address, 0));
  platform.contexts().reset(platform.device(0));
  EXPECT_FALSE(platform.memory().find(address));
}

// CUDA C++ Programming Guide, "Memory Reuse Policies".
TEST(DeviceMemory, APoolReusesFreedMemoryAtOnceOnlyInTheSameStream) {
  core::Platform& platform = make_platform();
  core::Device& device = platform.device(0);
  core::MemoryPools& pools = platform.pools();
  const auto pool = pools.at(pools.default_pool(device, memory::Kind::Device));
  const auto own = std::make_shared<core::Stream>(device, core::Stream::Kind::NonBlocking);
  const auto other = std::make_shared<core::Stream>(device, core::Stream::Kind::NonBlocking);
  Trace trace;
  const uint64_t first = pools.allocate(pool, kMebibyte, *own);
  own->run_later(trace.note_when_open('k'));
  pools.release(first, own.get());
  EXPECT_NE(pools.allocate(pool, kMebibyte, *other), first);
  EXPECT_EQ(pools.allocate(pool, kMebibyte, *own), first);
  trace.open();
  device.synchronize();
}

}  // namespace
}  // namespace softwarp::test
