#include "sim/device/occupancy.h"

#include <algorithm>

#include "support/bits.h"

namespace softwarp::device {
namespace {

// A warp's registers come from one partition of the register file, in whole allocation units.
int64_t warps_per_sm(const Profile& device, int64_t registers_per_thread) {
  if (registers_per_thread == 0) return device.warps_per_sm;
  const int64_t per_warp = round_up(registers_per_thread * device.warp_size, device.register_unit);
  const int64_t per_partition = device.registers_per_sm / device.register_partitions / per_warp;
  return std::min(device.warps_per_sm, per_partition * device.register_partitions);
}

}  // namespace

int64_t blocks_per_sm(const Profile& device, const BlockResources& block) {
  if (block.threads > device.threads_per_block || block.shared_bytes > device.shared_per_block_optin)
    return 0;
  const int64_t by_warps =
      warps_per_sm(device, block.registers_per_thread) / divide_up(block.threads, device.warp_size);
  const int64_t shared = round_up(block.shared_bytes + device.shared_reserved, device.shared_unit);
  const int64_t by_shared = shared == 0 ? device.blocks_per_sm : device.shared_per_sm / shared;
  return std::min({device.blocks_per_sm, by_warps, by_shared});
}

int64_t max_threads_per_block(const Profile& device, int64_t registers_per_thread) {
  return std::min(device.threads_per_block, warps_per_sm(device, registers_per_thread) * device.warp_size);
}

}  // namespace softwarp::device
