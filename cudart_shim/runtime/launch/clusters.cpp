// Occupancy of thread-block clusters.
#include "cudart_shim/core/tasks/launcher.h"
#include "cudart_shim/runtime/api.h"
#include "cudart_shim/runtime/launch/launch_attributes.h"

namespace softwarp::runtime {
namespace {

// The grid does not matter here.
core::KernelCall configured_call(const void* func, const cudaLaunchConfig_t* config) {
  require(config && (config->attrs || config->numAttrs == 0));
  require(platform().profile().has_clusters(), Status::NotSupported);
  return core::configure_launch(registry(), device(),
                                {func, {}, to_dim3(config->blockDim), config->dynamicSmemBytes});
}

}  // namespace

extern "C" {

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* clusterSize, const void* func,
                                                 const cudaLaunchConfig_t* launchConfig) {
  return api([&] {
    const core::KernelCall call = configured_call(func, launchConfig);
    const engine::Launch& launch = call.launch;
    out(clusterSize) =
        static_cast<int>(launch.has_explicit_cluster ? launch.cluster.count()
                                                     : launch.most_cluster_blocks(call.cluster_limit));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* numClusters, const void* func,
                                           const cudaLaunchConfig_t* launchConfig) {
  return api([&] {
    core::KernelCall call = configured_call(func, launchConfig);
    engine::Launch& launch = call.launch;
    launch.grid = launch.cluster;
    for (const cudaLaunchAttribute& attribute : std::span(launchConfig->attrs, launchConfig->numAttrs)) {
      if (attribute.id != cudaLaunchAttributeClusterDimension) continue;
      launch.grid = {attribute.val.clusterDim.x, attribute.val.clusterDim.y, attribute.val.clusterDim.z};
      core::set_cluster(call, launch.grid);
    }
    require(launch.has_explicit_cluster, Status::InvalidClusterSize);
    core::check_cluster(call);
    out(numClusters) = static_cast<int>(launch.resident_clusters());
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
