// Driver Entry Point Access.
#include "cudart_shim/abi/driver_lookup.h"

#include "cudart_shim/abi/entry_points.h"
#include "cudart_shim/driver/api.h"
#include "support/text.h"

namespace softwarp::driver {
namespace {

struct Version {
  std::string_view name;
  unsigned since;
};

// Those in the names of the toolkit's function types. A function's second is exported as _v2, and so on.
constexpr Version kVersions[] = {
#include "versions.inc"
};

void* exported(const std::string& name) {
  for (const EntryPoint* entry = softwarp_driver; entry->name; ++entry) {
    if (entry->name == name) return const_cast<void*>(entry->address);
  }
  return nullptr;
}

}  // namespace

// A function that we lack is found all the same, and says so when it is called.
Found softwarp_find_driver_function(const char* name, unsigned version, bool is_per_thread) {
  require(version <= CUDA_VERSION);
  Found found{nullptr, Found::Outcome::NoSuchSymbol};
  int form = 0;
  for (const Version& each : kVersions) {
    if (each.name != name) continue;
    found.outcome = Found::Outcome::VersionTooLow;
    form += each.since <= version ? 1 : 0;
  }
  if (form == 0) return found;
  const std::string symbol = form == 1 ? name : text("{}_v{}", name, form);
  for (const char* suffix : {"_ptsz", "_ptds", ""}) {
    if (!found.address && (is_per_thread || *suffix == '\0')) found.address = exported(symbol + suffix);
  }
  found.outcome = found.address ? Found::Outcome::Success : Found::Outcome::NoSuchSymbol;
  return found;
}

extern "C" CUresult cuGetProcAddress(const char* symbol, void** pfn, int cudaVersion, cuuint64_t flags,
                                     CUdriverProcAddressQueryResult* symbolStatus) {
  return api([&] {
    require(symbol && pfn && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    *pfn = nullptr;
    const Found found = softwarp_find_driver_function(symbol, cudaVersion,
                                                      flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    *pfn = found.address;
    if (symbolStatus) *symbolStatus = static_cast<CUdriverProcAddressQueryResult>(found.outcome);
  });
}

}  // namespace softwarp::driver
