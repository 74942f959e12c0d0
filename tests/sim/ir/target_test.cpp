// The expected values are those of PTX ISA 11.1.2 and of each instruction's "Target ISA Notes".
#include "sim/ir/target.h"

#include <gmock/gmock.h>

namespace softwarp::test {
namespace {

std::string targets_with(ir::Feature feature) {
  std::string names;
  for (const std::string name : {"75", "80", "89", "90", "90a", "100", "100f", "100a", "103f", "120", "121a"})
    names += ir::Target::named(name).has(feature) ? name + " " : "";
  return names;
}

TEST(Targets, HaveTheFeaturesOfTheirSuffix) {
  EXPECT_EQ(targets_with(ir::Feature::Fp8), "89 90 90a 100 100f 100a 103f 120 121a ");
  EXPECT_EQ(targets_with(ir::Feature::Wgmma), "90a ");
  EXPECT_EQ(targets_with(ir::Feature::RegisterCount), "90a 100f 100a 103f 121a ");
}

TEST(Targets, RunOnTheDevicesThatTheirSuffixReaches) {
  const auto devices_for = [](std::string_view name) {
    std::vector<int> devices = {90, 100, 103, 120};
    std::erase_if(devices, [&](int device) { return !ir::Target::named(name).runs_on(device); });
    return devices;
  };
  EXPECT_THAT(devices_for("100"), testing::ElementsAre(100, 103, 120));
  EXPECT_THAT(devices_for("100f"), testing::ElementsAre(100, 103));
  EXPECT_THAT(devices_for("103f"), testing::ElementsAre(103));
  EXPECT_THAT(devices_for("100a"), testing::ElementsAre(100));
}

}  // namespace
}  // namespace softwarp::test
