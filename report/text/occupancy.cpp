#include "report/text/occupancy.h"

#include <nlohmann/json.hpp>

#include "sim/device/hierarchy.h"
#include "support/text.h"

namespace softwarp::report {

using device::Occupancy;

std::string occupancy_text(const device::Profile& device, const device::BlockResources& block) {
  const Occupancy occupancy = device::occupancy_of(device, block);
  const device::Terms& terms = device::terms_of(device);
  std::string result = text(
      "blocks_per_sm: {}\noccupancy:     {:.4g}% ({} of the {} {}s of each {})\nlimited by:    {}\n\n{}s "
      "that each resource has room for:\n",
      occupancy.blocks_per_sm, 100 * occupancy.fraction, occupancy.warps_per_sm, device.warps_per_sm,
      terms.warp, terms.sm, Occupancy::kResourceNames[occupancy.limiter], terms.block);
  for (size_t i = 0; i < occupancy.limits.size(); ++i) {
    const bool is_unknown = i == Occupancy::kRegisters && block.registers_per_thread == 0;
    result += text("  {:<15}{}\n", Occupancy::kResourceNames[i],
                   is_unknown ? "not counted; see --registers" : text("{}", occupancy.limits[i]));
  }
  if (block.shared_bytes > device.shared_per_block && occupancy.blocks_per_sm != 0)
    result +=
        text("A kernel gets more than {} bytes only through cudaFuncAttributeMaxDynamicSharedMemorySize.\n",
             device.shared_per_block);
  return result;
}

std::string occupancy_json(const device::Profile& device, const device::BlockResources& block) {
  using Json = nlohmann::ordered_json;
  const Occupancy occupancy = device::occupancy_of(device, block);
  Json json = {{"format", 1},
               {"device", device.name},
               {"block", block.threads},
               {"registers", block.registers_per_thread},
               {"shared", block.shared_bytes},
               {"blocks_per_sm", occupancy.blocks_per_sm},
               {"warps_per_sm", occupancy.warps_per_sm},
               {"occupancy", occupancy.fraction},
               {"limiter", Occupancy::kResourceNames[occupancy.limiter]}};
  for (size_t i = 0; i < occupancy.limits.size(); ++i)
    json["limits"][Occupancy::kResourceNames[i]] = occupancy.limits[i];
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace softwarp::report
