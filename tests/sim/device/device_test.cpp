// Device files, occupancy and the address space.
#include <cuda_occupancy.h>
#include <gmock/gmock.h>

#include <csignal>

#include "support/io.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;

std::string device_file(const std::string& contents) {
  const std::string path =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name() + ".toml";
  replace_file(path, contents);
  return path;
}

TEST(DeviceFiles, ExtendAnotherAndTakeOverrides) {
  const std::vector<std::string> overrides = {"cores = 16"};
  const device::Profile profile = device::load_profile(
      device_file("\xEF\xBB\xBF# mine\r\nextends = 'A100'\r\nsms = 7\r\ncores = 8"), overrides);
  EXPECT_EQ(profile.sms, 7);
  EXPECT_EQ(profile.cores, 16);
  EXPECT_EQ(profile.architecture, 80);
}

TEST(DeviceFiles, WhatIsPrintedLoadsAgain) {
  for (const std::string& name : device::builtin_names()) {
    const std::string printed = device::to_toml(device::load_profile(name));
    EXPECT_EQ(device::to_toml(device::load_profile(device_file(printed))), printed);
  }
}

TEST(DeviceFiles, MistakesAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"extends = 'toy'\nlatnecy = 1", ".toml:2: unknown key 'latnecy'; did you mean 'latency'?"},
      {"extends = 'toy'\nsms = 0", ".toml:2: sms must be a whole number from 1"},
      {"extends = 'toy'\nsms = [1]", ".toml:2: expected a number or a string"},
      {"extends = 'toy'\nwarp_size = 12", "power of two"},
      {"extends = 'a100'\n\nsector_bytes = 256",
       ".toml:3: sector_bytes (256) cannot be more than line_bytes (128)"},
      {"extends = 'gen9'\nwarp_size = 4", ".toml:2: the SIMD width"},
      {"extends = 'a10'", "did you mean 'a100'?"},
      {"extends = 'MistakesAreNamedWithTheirLine.toml'", "in a circle"},
      {"format = 2", "format 1 only"},
      {"sms = 4", "'product' is missing"},
      {"\nsms 4", ".toml:2: "},
  };
  for (const auto& [contents, message] : cases)
    EXPECT_THAT(input_error_of([&] { device::load_profile(device_file(contents)); }), HasSubstr(message));
}

int toolkit_occupancy(const device::Profile& profile, int threads, int registers, int shared) {
  cudaOccDeviceProp device;
  device.computeMajor = profile.architecture / 10;
  device.computeMinor = profile.architecture % 10;
  device.maxThreadsPerBlock = static_cast<int>(profile.threads_per_block);
  device.maxThreadsPerMultiprocessor = static_cast<int>(profile.warps_per_sm * 32);
  device.regsPerBlock = device.regsPerMultiprocessor = static_cast<int>(profile.registers_per_sm);
  device.warpSize = 32;
  device.sharedMemPerBlock = profile.shared_per_block;
  device.sharedMemPerMultiprocessor = profile.shared_per_sm;
  device.sharedMemPerBlockOptin = profile.shared_per_block_optin;
  device.reservedSharedMemPerBlock = profile.shared_reserved;
  device.numSms = static_cast<int>(profile.sms);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = 1024;
  function.numRegs = registers;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = profile.shared_per_block_optin;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, threads, shared),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, EqualsTheToolkitsCalculator) {
  for (const std::string name : {"t4", "a100", "a6000", "rtx3090", "rtx4090", "h100"}) {
    const device::Profile profile = device::load_profile(name);
    for (int threads = 1; threads <= 1024; threads += 31) {
      for (int registers = 8; registers <= 255; registers += 13) {
        for (int shared = 0; shared <= profile.shared_per_block_optin; shared += 1 + (shared / 3) + 997) {
          ASSERT_EQ(device::blocks_per_sm(profile, {threads, registers, shared}),
                    toolkit_occupancy(profile, threads, registers, shared))
              << name << ": " << threads << " threads, " << registers << " registers, " << shared << " bytes";
        }
      }
    }
  }
}

uint64_t allocate(memory::AddressSpace& space, uint64_t size, memory::Kind kind = memory::Kind::Device) {
  return space.allocate({.size = size, .kind = kind}).value_or(memory::Allocation{}).address;
}

TEST(AddressSpace, APageIsMappedWhileAnyAllocationIsOnIt) {
  memory::AddressSpace space(1 << 30);
  const uint64_t first = allocate(space, 10);
  const uint64_t second = allocate(space, 10);
  EXPECT_EQ(second - first, 512);
  EXPECT_TRUE(space.release(first));
  EXPECT_FALSE(space.release(first));
  EXPECT_NE(space.translate(first, 4), nullptr);
  EXPECT_EQ(space.translate(first + memory::AddressSpace::kPageSize - 2, 4), nullptr);
  EXPECT_TRUE(space.release(second));
  EXPECT_EQ(space.translate(first, 4), nullptr);
}

TEST(AddressSpace, FreedRangesAreJoinedAndReused) {
  memory::AddressSpace space(uint64_t{80} << 30);
  for (int round = 0; round < 10; ++round) {
    const std::array parts = {allocate(space, uint64_t{30} << 30), allocate(space, 1),
                              allocate(space, uint64_t{40} << 30)};
    for (const uint64_t part : parts) ASSERT_TRUE(space.release(part));
    ASSERT_TRUE(space.release(allocate(space, uint64_t{150} << 30)));
  }
  EXPECT_EQ(allocate(space, ~uint64_t{0}), 0);
}

TEST(AddressSpace, OnlySharedKindsHaveOneAddressForBothSides) {
  memory::AddressSpace space(1 << 30);
  const uint64_t managed = allocate(space, 4, memory::Kind::Managed);
  EXPECT_EQ(space.translate(managed, 4), memory::to_pointer(managed));
  auto* on_device = reinterpret_cast<volatile char*>(memory::to_pointer(allocate(space, 4)));
  EXPECT_EXIT(*on_device = 1, testing::KilledBySignal(SIGSEGV), "");

  std::array<char, 16> own{};
  const uint64_t address = memory::to_address(own.data());
  EXPECT_TRUE(space.register_host({address, 8, memory::Kind::Registered}));
  EXPECT_FALSE(space.register_host({address + 7, 8, memory::Kind::Registered}));
  EXPECT_NE(space.translate(address + 4, 4), nullptr);
  EXPECT_EQ(space.translate(address + 8, 4), nullptr);
}

}  // namespace
}  // namespace softwarp::test
