#include "sim/device/generation.h"

#include <gmock/gmock.h>

#include "sim/device/profile.h"
#include "sim/timing/costing/expansion.h"
#include "support/text.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

TEST(Generations, EveryFileNamesOnlyWhatExists) {
  for (const device::Generation& generation : device::generations()) {
    const int first = generation.first_architecture;
    const std::string setting = text("compute_capability={}.{}", first / 10, first % 10);
    EXPECT_EQ(input_error_of([&] {
                timing::check_expansions(generation);
                EXPECT_EQ(device::load_profile("toy", {&setting, 1}).generation().name, generation.name);
              }),
              "");
  }
}

TEST(Generations, AMisspeltRowIsFound) {
  device::Generation generation = device::generation_of(80);
  generation.expansions["Dvi"] = generation.expansions["Div"];
  EXPECT_THAT(input_error_of([&] { timing::check_expansions(generation); }), testing::HasSubstr("'Dvi'"));
}

// CUDA C++ Programming Guide, "Compute Capabilities".
TEST(Generations, ADeviceHasTheCapabilitiesOfItsOwn) {
  const auto devices_with = [](device::Capability capability) {
    std::vector<std::string> names = {"t4", "a100", "a6000", "rtx4090", "h100"};
    std::erase_if(names,
                  [&](const std::string& name) { return !device::load_profile(name).has(capability); });
    return join(names, " ");
  };
  EXPECT_EQ(devices_with(device::Capability::PersistingL2), "a100 a6000 rtx4090 h100");
  EXPECT_EQ(devices_with(device::Capability::Fp8Products), "rtx4090 h100");
  EXPECT_EQ(devices_with(device::Capability::Clusters), "h100");
  EXPECT_EQ(devices_with(device::Capability::DeviceSyncDepth), "t4 a100 a6000 rtx4090");
}

}  // namespace
}  // namespace softwarp::test
