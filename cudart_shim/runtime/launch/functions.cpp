// A kernel's attributes, and Occupancy.
#include <algorithm>
#include <utility>

#include "cudart_shim/core/modules/registry.h"
#include "cudart_shim/core/modules/residency.h"
#include "cudart_shim/runtime/api.h"
#include "sim/device/occupancy.h"

namespace softwarp::runtime {
namespace {

core::LoadedKernel load(const void* func) { return registry().load(func, device().ordinal()); }

int64_t max_threads(const core::LoadedKernel& loaded) {
  const ir::Kernel& kernel = loaded.program->kernel();
  const int64_t limit = device::max_threads_per_block(platform().profile(), loaded.registers);
  const uint64_t bound =
      kernel.required_block ? kernel.required_block->count() : kernel.max_threads.value_or(limit);
  return std::cmp_less(bound, limit) ? static_cast<int64_t>(bound) : limit;
}

int64_t blocks_per_sm(const core::LoadedKernel& loaded, int threads, size_t dynamic_shared) {
  require(threads > 0);
  if (threads > max_threads(loaded) || std::cmp_greater(dynamic_shared, loaded.dynamic_shared_limit))
    return 0;
  const auto shared = static_cast<int64_t>(loaded.program->kernel().static_shared_size + dynamic_shared);
  return device::blocks_per_sm(
      platform().profile(),
      {threads, loaded.registers, shared, core::preferred_carveout(loaded, device()), loaded.barriers});
}

void set_attribute(core::LoadedKernel& loaded, cudaFuncAttribute attribute, int value) {
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      require(value >= 0 && int64_t{value} + loaded.program->kernel().static_shared_size <=
                                platform().profile().shared_per_block_optin);
      loaded.dynamic_shared_limit = value;
      break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
      require(value >= -1 && value <= 100);
      loaded.preferred_carveout = value;
      break;
    case cudaFuncAttributeRequiredClusterWidth:
    case cudaFuncAttributeRequiredClusterHeight:
    case cudaFuncAttributeRequiredClusterDepth:
      require(value >= 0);
      require(!loaded.program->kernel().required_cluster, Status::NotPermitted);
      loaded.cluster[attribute - cudaFuncAttributeRequiredClusterWidth] = value;
      break;
    case cudaFuncAttributeClusterDimMustBeSet: loaded.needs_cluster = value != 0; break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed: loaded.allows_large_clusters = value != 0; break;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
      require(value >= cudaClusterSchedulingPolicyDefault &&
              value <= cudaClusterSchedulingPolicyLoadBalancing);
      loaded.cluster_policy = value;
      break;
    default: require(false);
  }
}

// What is set for a function overrides what is set for its kernel, whichever comes first.
void set_attribute(const void* kernel, const core::Device& device, cudaFuncAttribute attribute, int value,
                   bool as_function) {
  registry().update(kernel, device.ordinal(), [&](core::LoadedKernel& loaded) {
    core::LoadedKernel changed = loaded;
    set_attribute(changed, attribute, value);
    if (as_function) changed.set_as_function |= 1U << attribute;
    if (as_function || (loaded.set_as_function >> attribute & 1) == 0) loaded = changed;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return api([&] {
    const core::LoadedKernel loaded = load(func);
    const ir::Kernel& kernel = loaded.program->kernel();
    out(attr) = {};
    attr->sharedSizeBytes = kernel.static_shared_size;
    attr->constSizeBytes = registry().constant_bytes(func);
    attr->localSizeBytes = kernel.functions[0].frame_size;
    attr->maxThreadsPerBlock = static_cast<int>(max_threads(loaded));
    attr->numRegs =
        loaded.registers != 0 ? loaded.registers : static_cast<int>(loaded.program->estimated_registers());
    attr->ptxVersion = kernel.target.architecture();
    attr->binaryVersion = platform().profile().architecture;
    attr->maxDynamicSharedSizeBytes = static_cast<int>(loaded.dynamic_shared_limit);
    attr->preferredShmemCarveout = loaded.preferred_carveout;
    attr->clusterDimMustBeSet = loaded.needs_cluster;
    attr->requiredClusterWidth = loaded.cluster[0];
    attr->requiredClusterHeight = loaded.cluster[1];
    attr->requiredClusterDepth = loaded.cluster[2];
    attr->clusterSchedulingPolicyPreference = loaded.cluster_policy;
    attr->nonPortableClusterSizeAllowed = loaded.allows_large_clusters;
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attr, int value,
                                            int device) {
  return api([&] { set_attribute(kernel, platform().device(device), attr, value, false); });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return api([&] { set_attribute(func, device(), attr, value, true); });
}

cudaError_t cudaFuncSetCacheConfig(const void* func, cudaFuncCache cacheConfig) {
  return api([&] {
    registry().update(func, device().ordinal(), [&](core::LoadedKernel& loaded) {
      require(cacheConfig >= cudaFuncCachePreferNone && cacheConfig <= cudaFuncCachePreferEqual);
      loaded.cache_preference = cacheConfig;
    });
  });
}

// The manual gives it no effect on devices with a fixed bank size.
cudaError_t cudaFuncSetSharedMemConfig(const void* func, cudaSharedMemConfig /*config*/) {
  return api([&] { load(func); });
}

cudaError_t cudaFuncGetName(const char** name, const void* func) {
  return api([&] { out(name) = load(func).program->kernel().name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* func, size_t paramIndex, size_t* paramOffset,
                                 size_t* paramSize) {
  return api([&] {
    const core::LoadedKernel loaded = load(func);
    const std::vector<ir::Parameter>& parameters = loaded.program->kernel().parameters;
    require(paramIndex < parameters.size());
    out(paramOffset) = parameters[paramIndex].offset;
    if (paramSize) *paramSize = parameters[paramIndex].size;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize, size_t dynamicSMemSize,
                                                                   unsigned flags) {
  return api([&] {
    require(flags <= cudaOccupancyDisableCachingOverride);
    out(numBlocks) = static_cast<int>(blocks_per_sm(load(func), blockSize, dynamicSMemSize));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func, int blockSize,
                                                          size_t dynamicSMemSize) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize, dynamicSMemSize,
                                                                cudaOccupancyDefault);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamicSmemSize, const void* func,
                                                      int numBlocks, int blockSize) {
  return api([&] {
    const core::LoadedKernel loaded = load(func);
    require(numBlocks > 0 && blocks_per_sm(loaded, blockSize, 0) >= numBlocks);
    const device::Profile& profile = platform().profile();
    const int preferred = numBlocks == 1 ? -1 : core::preferred_carveout(loaded, device());
    const int64_t share = device::shared_for_blocks(profile, 1, preferred) / numBlocks / profile.shared_unit *
                          profile.shared_unit;
    out(dynamicSmemSize) =
        std::clamp<int64_t>(share - profile.shared_reserved - loaded.program->kernel().static_shared_size, 0,
                            loaded.dynamic_shared_limit);
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
