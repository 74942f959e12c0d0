#include "sim/device/occupancy.h"

#include <algorithm>

#include "support/bits.h"

namespace softwarp::device {
namespace {

// An EU's thread has registers of its own, and spills what does not fit.
bool registers_can_limit(const Profile& device, int64_t registers_per_thread) {
  return registers_per_thread != 0 && device.vendor != Vendor::Intel;
}

// A warp's registers come from one partition of the register file, in whole allocation units.
int64_t warps_by_registers(const Profile& device, int64_t registers_per_thread) {
  const int64_t per_warp = round_up(registers_per_thread * device.warp_size, device.register_unit);
  return device.registers_per_sm / device.register_partitions / per_warp * device.register_partitions;
}

bool is_card(const Profile& device) { return device.vendor == Vendor::Nvidia && !device.is_toy(); }

}  // namespace

// The sizes that can be carved out: CUDA C++ Programming Guide, "Compute Capabilities".
int64_t shared_carveout(const Profile& device, int64_t needed_bytes, int preferred_percent) {
  const int64_t wanted =
      std::max({needed_bytes, device.least_carveout, device.shared_per_sm * preferred_percent / 100});
  int64_t carveout = device.shared_per_sm;
  for (const int64_t kibibytes : {228, 196, 164, 132, 100, 64, 32, 16, 8, 0}) {
    if (kibibytes * 1024 >= wanted) carveout = std::min(carveout, kibibytes * 1024);
  }
  return carveout;
}

// A wish holds as long as one block fits.
int64_t shared_for_blocks(const Profile& device, int64_t bytes_per_block, int preferred_percent) {
  return preferred_percent < 0 || !is_card(device)
             ? device.shared_per_sm
             : shared_carveout(device, bytes_per_block, preferred_percent);
}

Occupancy occupancy_of(const Profile& device, const BlockResources& block) {
  using enum Occupancy::Resource;
  const int64_t warps = divide_up(block.threads, device.warp_size);
  const int64_t shared = round_up(block.shared_bytes + device.shared_reserved, device.shared_unit);
  Occupancy result;
  result.limits.fill(device.blocks_per_sm);
  result.limits[kWarps] = block.threads > device.threads_per_block ? 0 : device.warps_per_sm / warps;
  if (registers_can_limit(device, block.registers_per_thread))
    result.limits[kRegisters] = warps_by_registers(device, block.registers_per_thread) / warps;
  if (shared != 0)
    result.limits[kSharedMemory] = block.shared_bytes > device.shared_per_block_optin
                                       ? 0
                                       : shared_for_blocks(device, shared, block.preferred_carveout) / shared;
  if (const int each = device.has(Capability::OneBarrierEach) ? 1 : 2;
      block.barriers > each && device.has(Capability::LimitedBarriers) && is_card(device))
    result.limits[kBlocks] = std::max<int64_t>(each * device.blocks_per_sm / block.barriers, 1);

  result.limiter =
      static_cast<Occupancy::Resource>(std::ranges::min_element(result.limits) - result.limits.begin());
  result.blocks_per_sm = result.limits[result.limiter];
  result.warps_per_sm = result.blocks_per_sm * warps;
  result.fraction = static_cast<double>(result.warps_per_sm) / static_cast<double>(device.warps_per_sm);
  return result;
}

int64_t max_threads_per_block(const Profile& device, int64_t registers_per_thread) {
  int64_t warps = device.warps_per_sm;
  if (registers_can_limit(device, registers_per_thread))
    warps = std::min(warps, warps_by_registers(device, registers_per_thread));
  return std::min(device.threads_per_block, warps * device.warp_size);
}

}  // namespace softwarp::device
