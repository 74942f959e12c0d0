#include "sim/engine/launch.h"

#include <utility>

#include "support/text.h"

namespace softwarp::engine {
namespace {

bool fits(ir::Dim3 size, ir::Dim3 limit) {
  return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

}  // namespace

device::BlockResources Launch::resources() const {
  return {.threads = static_cast<int64_t>(block.count()),
          .registers_per_thread = registers_per_thread,
          .shared_bytes = static_cast<int64_t>(kernel().static_shared_size + dynamic_shared_size),
          .preferred_carveout = preferred_carveout,
          .barriers = barriers};
}

std::optional<Refusal> find_refusal(const Launch& launch, int64_t dynamic_shared_limit) {
  using enum Refusal::Cause;
  const ir::Kernel& kernel = launch.kernel();
  const device::Profile& device = *launch.device;
  const auto refuse = [&](Refusal::Cause cause, const std::string& reason) {
    return Refusal{cause, text("kernel {} was not launched: {}", demangle(kernel.name), reason)};
  };

  if (!fits(launch.grid, kLargestGrid)) {
    return refuse(Dimensions, text("its grid is {}, but must be from (1,1,1) to {}", describe(launch.grid),
                                   describe(kLargestGrid)));
  }
  if (!fits(launch.block, kLargestBlock) ||
      std::cmp_greater(launch.block.count(), device.threads_per_block)) {
    return refuse(Dimensions, text("its block is {}, but on {} a block has 1 to {} threads and is at most {}",
                                   describe(launch.block), device.name, device.threads_per_block,
                                   describe(kLargestBlock)));
  }
  if (kernel.max_threads && launch.block.count() > *kernel.max_threads) {
    return refuse(LaunchBounds, text("its block has {} threads, but its launch bounds allow {}",
                                     launch.block.count(), *kernel.max_threads));
  }
  if (kernel.required_block && launch.block != *kernel.required_block) {
    return refuse(LaunchBounds, text("its block is {}, but it was compiled for {}", describe(launch.block),
                                     describe(*kernel.required_block)));
  }
  if (kernel.static_shared_size > device.shared_per_block) {
    return refuse(SharedMemory, text("it declares {} bytes of shared memory, but {} allows {}",
                                     kernel.static_shared_size, device.name, device.shared_per_block));
  }
  if (std::cmp_greater(launch.dynamic_shared_size, dynamic_shared_limit)) {
    return refuse(SharedMemory, text("it asks for {} bytes of dynamic shared memory, but may have {} "
                                     "(cudaFuncSetAttribute can raise that to {})",
                                     launch.dynamic_shared_size, dynamic_shared_limit,
                                     device.shared_per_block_optin - kernel.static_shared_size));
  }
  if (launch.blocks_per_sm() == 0) {
    const device::BlockResources block = launch.resources();
    return refuse(
        Resources,
        text("a block of {} threads{} and {} bytes of shared memory does not fit on an SM of {}",
             block.threads,
             block.registers_per_thread ? text(" with {} registers each", block.registers_per_thread) : "",
             block.shared_bytes, device.name));
  }
  return std::nullopt;
}

std::optional<std::string> find_cluster_refusal(const Launch& launch, uint64_t limit) {
  const ir::Kernel& kernel = launch.kernel();
  const ir::Dim3 size = launch.cluster;
  const device::Profile& device = *launch.device;
  if (kernel.required_cluster && size != *kernel.required_cluster)
    return text("its cluster is {}, but it was compiled for {}", describe(size),
                describe(*kernel.required_cluster));
  if (size != ir::Dim3{} && !device.has_clusters())
    return text("{} has no thread-block clusters", device.name);
  const uint64_t most_blocks = launch.most_cluster_blocks(limit);
  if (!fits(size, {kLargestCluster, kLargestCluster, kLargestCluster}) || size.count() > most_blocks)
    return text("its cluster is {}, but may have 1 to {} blocks", describe(size), most_blocks);
  if (launch.grid.x % size.x != 0 || launch.grid.y % size.y != 0 || launch.grid.z % size.z != 0)
    return text("its grid {} does not divide into clusters of {}", describe(launch.grid), describe(size));
  return std::nullopt;
}

}  // namespace softwarp::engine
