// Driver Entry Point Access.
#include "cudart_shim/abi/driver_lookup.h"
#include "cudart_shim/runtime/api.h"
#include "cudart_shim/runtime/exports.h"

namespace softwarp::runtime {

extern "C" {

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr, unsigned cudaVersion,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  return api([&] {
    require(symbol && flags <= cudaEnablePerThreadDefaultStream);
    const bool is_per_thread = flags == cudaEnablePerThreadDefaultStream ||
                               (flags == cudaEnableDefault && PerThreadDefaultStream::is_in_effect());
    const driver::Found found = driver::softwarp_find_driver_function(symbol, cudaVersion, is_per_thread);
    out(funcPtr) = found.address;
    if (driverStatus) *driverStatus = static_cast<cudaDriverEntryPointQueryResult>(found.outcome);
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** funcPtr, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* driverStatus) {
  return cudaGetDriverEntryPointByVersion(symbol, funcPtr, CUDART_VERSION, flags, driverStatus);
}

}  // extern "C"
}  // namespace softwarp::runtime
