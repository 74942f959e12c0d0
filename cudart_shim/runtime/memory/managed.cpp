// Memory Management: hints about managed memory. It is always where both sides can reach it, so they are only
// checked and remembered.
#include <algorithm>

#include "cudart_shim/runtime/memory/pools.h"
#include "cudart_shim/runtime/memory/transfers.h"
#include "support/bits.h"

namespace softwarp::runtime {
namespace {

using core::Hints;

// Hints are for whole pages, which small allocations share here but not on a card.
memory::Range pages_of(const void* pointer, size_t count) {
  constexpr uint64_t kPage = 4096;
  const memory::Allocation allocation =
      platform().memory().find(number_of(pointer)).value_or(memory::Allocation{});
  require(allocation.kind == memory::Kind::Managed && allocation.contains(number_of(pointer), count));
  const uint64_t offset = number_of(pointer) - allocation.address;
  return {allocation.address + (offset / kPage * kPage),
          allocation.address + std::min(round_up(offset + count, kPage), allocation.size)};
}

Hints::Location to_location(const cudaMemLocation& location) {
  check_location(location);
  const bool has_number =
      location.type == cudaMemLocationTypeDevice || location.type == cudaMemLocationTypeHostNuma;
  return {location.type, has_number ? location.id : 0};
}

int ordinal_of(Hints::Location location) {
  if (location.first == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
  return location.first == cudaMemLocationTypeDevice ? location.second : cudaCpuDeviceId;
}

int accessor_at(const cudaMemLocation& location) {
  require(location.type == cudaMemLocationTypeDevice || location.type == cudaMemLocationTypeHost);
  return ordinal_of(to_location(location));
}

void prefetch(const void* pointer, size_t count, const cudaMemLocation& to) {
  const Hints::Location location = to_location(to);
  platform().managed_hints().change(pages_of(pointer, count),
                                    [&](Hints& hints) { hints.last_prefetch = location; });
}

void advise(Hints& hints, cudaMemoryAdvise advice, const cudaMemLocation& location) {
  switch (advice) {
    case cudaMemAdviseSetReadMostly: hints.is_read_mostly = true; return;
    case cudaMemAdviseUnsetReadMostly: hints.is_read_mostly = false; return;
    case cudaMemAdviseSetPreferredLocation: hints.preferred = to_location(location); return;
    case cudaMemAdviseUnsetPreferredLocation: hints.preferred = {}; return;
    case cudaMemAdviseSetAccessedBy: hints.accessed_by.insert(accessor_at(location)); return;
    case cudaMemAdviseUnsetAccessedBy: hints.accessed_by.erase(accessor_at(location)); return;
  }
  throw RuntimeError(cudaErrorInvalidValue);
}

// What holds for the whole range.
Hints common_hints(const void* pointer, size_t count) {
  require(count > 0);
  const std::vector<Hints> stretches = platform().managed_hints().within(pages_of(pointer, count));
  Hints common = stretches.front();
  for (const Hints& hints : stretches) {
    common.is_read_mostly &= hints.is_read_mostly;
    if (hints.preferred != common.preferred) common.preferred = {};
    if (hints.last_prefetch != common.last_prefetch) common.last_prefetch = {};
    std::erase_if(common.accessed_by, [&](int ordinal) { return !hints.accessed_by.contains(ordinal); });
  }
  return common;
}

int attribute_of(const Hints& hints, cudaMemRangeAttribute attribute) {
  switch (attribute) {
    case cudaMemRangeAttributeReadMostly: return hints.is_read_mostly ? 1 : 0;
    case cudaMemRangeAttributePreferredLocation: return ordinal_of(hints.preferred);
    case cudaMemRangeAttributePreferredLocationType: return hints.preferred.first;
    case cudaMemRangeAttributePreferredLocationId: return hints.preferred.second;
    case cudaMemRangeAttributeLastPrefetchLocation: return ordinal_of(hints.last_prefetch);
    case cudaMemRangeAttributeLastPrefetchLocationType: return hints.last_prefetch.first;
    case cudaMemRangeAttributeLastPrefetchLocationId: return hints.last_prefetch.second;
    default: throw RuntimeError(cudaErrorInvalidValue);
  }
}

void report(void* data, size_t size, cudaMemRangeAttribute attribute, const Hints& hints) {
  require(data && size > 0 && size % sizeof(int) == 0);
  const std::span values(static_cast<int*>(data), size / sizeof(int));
  if (attribute == cudaMemRangeAttributeAccessedBy) {
    std::ranges::fill(values, cudaInvalidDeviceId);
    std::copy_n(hints.accessed_by.begin(), std::min(values.size(), hints.accessed_by.size()), values.begin());
  } else {
    require(values.size() == 1);
    values[0] = attribute_of(hints, attribute);
  }
}

}  // namespace

extern "C" {

cudaError_t NEWEST(cudaMemPrefetchAsync, _v2)(const void* devPtr, size_t count, cudaMemLocation location,
                                              unsigned flags, cudaStream_t stream) {
  return api([&] {
    stream_of(stream);
    require(flags == 0);
    prefetch(devPtr, count, location);
  });
}

cudaError_t NEWEST(cudaMemAdvise, _v2)(const void* devPtr, size_t count, cudaMemoryAdvise advice,
                                       cudaMemLocation location) {
  return api([&] {
    platform().managed_hints().change(pages_of(devPtr, count),
                                      [&](Hints& hints) { advise(hints, advice, location); });
  });
}

cudaError_t cudaMemRangeGetAttribute(void* data, size_t dataSize, cudaMemRangeAttribute attribute,
                                     const void* devPtr, size_t count) {
  return api([&] { report(data, dataSize, attribute, common_hints(devPtr, count)); });
}

cudaError_t cudaMemRangeGetAttributes(void** data, size_t* dataSizes, cudaMemRangeAttribute* attributes,
                                      size_t numAttributes, const void* devPtr, size_t count) {
  return api([&] {
    require(data && dataSizes && attributes);
    const Hints hints = common_hints(devPtr, count);
    for (size_t i = 0; i < numAttributes; ++i) report(data[i], dataSizes[i], attributes[i], hints);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* devPtr, size_t length, unsigned flags) {
  return api([&] {
    const bool is_legacy = stream_of(stream)->kind() == core::Stream::Kind::Legacy;
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            (flags == cudaMemAttachSingle && !is_legacy));
    pages_of(devPtr, length);
    require(length == 0 ||
            length == platform().memory().find(number_of(devPtr)).value_or(memory::Allocation{}).size);
  });
}

#if CUDART_VERSION >= 13000
// What a discard leaves is undefined, so it may be what was there.
cudaError_t cudaMemDiscardBatchAsync(void** dptrs, size_t* sizes, size_t count, unsigned long long flags,
                                     cudaStream_t stream) {
  return api([&] {
    require(dptrs && sizes && count > 0 && flags == 0 &&
            stream_of(stream)->kind() != core::Stream::Kind::Legacy);
    for (size_t i = 0; i < count; ++i) pages_of(dptrs[i], sizes[i]);
  });
}

cudaError_t cudaMemPrefetchBatchAsync(void** dptrs, size_t* sizes, size_t count,
                                      cudaMemLocation* prefetchLocs, size_t* prefetchLocIdxs,
                                      size_t numPrefetchLocs, unsigned long long flags, cudaStream_t stream) {
  return api([&] {
    require(dptrs && sizes && prefetchLocs && count > 0 && flags == 0 &&
            stream_of(stream)->kind() != core::Stream::Kind::Legacy);
    const Runs runs(prefetchLocIdxs, numPrefetchLocs, count);
    for (size_t i = 0; i < count; ++i) prefetch(dptrs[i], sizes[i], prefetchLocs[runs.of(i)]);
  });
}

cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void** dptrs, size_t* sizes, size_t count,
                                                cudaMemLocation* prefetchLocs, size_t* prefetchLocIdxs,
                                                size_t numPrefetchLocs, unsigned long long flags,
                                                cudaStream_t stream) {
  return cudaMemPrefetchBatchAsync(dptrs, sizes, count, prefetchLocs, prefetchLocIdxs, numPrefetchLocs, flags,
                                   stream);
}
#endif

}  // extern "C"
}  // namespace softwarp::runtime
