// Virtual Memory Management. A reservation is one allocation whose pages nothing can reach, until a part of a
// file in memory is mapped over them and access is granted.
#include <fcntl.h>
#include <unistd.h>

#include <mutex>

#include "cudart_shim/driver/api.h"
#include "support/bits.h"
#include "support/process.h"

namespace softwarp::driver {
namespace {

constexpr uint64_t kGranularity = memory::AddressSpace::kPageSize;

// One file serves all handles, since a program may hold more of them than it may open files. Thread-safe.
class PhysicalFile {
 public:
  int descriptor() const { return file_.descriptor(); }

  uint64_t take(uint64_t size) {
    const std::scoped_lock lock(mutex_);
    const uint64_t offset = offsets_.allocate(size, kGranularity).value_or(0);
    size_ = std::max(size_, offset + size);
    if (ftruncate(descriptor(), static_cast<off_t>(size_)) == 0) return offset;
    offsets_.release({offset, offset + size});
    throw core::Error(Status::OutOfMemory);
  }

  void give_back(uint64_t offset, uint64_t size) {
    const std::scoped_lock lock(mutex_);
    fallocate(descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
    offsets_.release({offset, offset + size});
  }

 private:
  MemoryFile file_;
  std::mutex mutex_;
  memory::RangeAllocator offsets_{{0, uint64_t{1} << 62}};
  uint64_t size_ = 0;
};

struct Physical {
  Physical(PhysicalFile& store, uint64_t bytes, const CUmemAllocationProp& given)
      : file(store), size(bytes), properties(given), device(platform().device(given.location.id)) {
    properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_NONE;
    if (size > device.free_memory()) platform().pools().trim(device);
    device.take_memory(size);
    try {
      offset = file.take(size);
    } catch (...) {
      device.return_memory(size);
      throw;
    }
  }
  ~Physical() {
    file.give_back(offset, size);
    device.return_memory(size);
  }
  Physical(const Physical&) = delete;
  Physical& operator=(const Physical&) = delete;

  PhysicalFile& file;
  uint64_t size, offset = 0;
  CUmemAllocationProp properties;
  core::Device& device;
};

struct VirtualMemory {
  struct Mapping {
    uint64_t size;
    std::shared_ptr<Physical> physical;
  };

  PhysicalFile file;
  core::HandleTable<Physical> physicals{Status::InvalidValue};
  std::mutex mutex;
  std::map<uint64_t, uint64_t> reservations;  // sizes by address
  std::map<uint64_t, Mapping> mappings;

  // They must cover just that range.
  auto mappings_in(uint64_t address, uint64_t size) {
    const std::ranges::subrange all(mappings.lower_bound(address), mappings.lower_bound(address + size));
    uint64_t next = address;
    for (const auto& [first, mapping] : all) next = first == next ? next + mapping.size : 0;
    require(size != 0 && next == address + size);
    return all;
  }

  // By one reservation, or by neighbouring ones.
  bool is_reserved(uint64_t address, uint64_t size) const {
    for (uint64_t next = address; next - address < size;) {
      const auto after = reservations.upper_bound(next);
      if (after == reservations.begin() || std::prev(after)->first + std::prev(after)->second <= next)
        return false;
      next = std::prev(after)->first + std::prev(after)->second;
    }
    return true;
  }

  bool is_unmapped(uint64_t address, uint64_t size) const {
    const auto after = mappings.lower_bound(address + size);
    return after == mappings.begin() || std::prev(after)->first + std::prev(after)->second.size <= address;
  }
};

CUresult with_virtual_memory(const std::function<void(VirtualMemory&)>& body) {
  return initialized([&] {
    static auto* const kState = new VirtualMemory;  // outlives static destructors
    const std::scoped_lock lock(kState->mutex);
    body(*kState);
  });
}

void check_properties(const CUmemAllocationProp* properties) {
  require(out(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
      properties->requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE)
    throw core::Error(Status::NotSupported,
                      "cuMemCreate makes only device memory that no other process shares");
  platform().device(properties->location.id);
}

int device_at(const CUmemLocation& location) {
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return platform().device(location.id).ordinal();
}

memory::Rights rights_for(CUmemAccess_flags flags) {
  if (flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) return memory::kAllRights;
  if (flags == CU_MEM_ACCESS_FLAGS_PROT_READ) return memory::kReading;
  require(flags == CU_MEM_ACCESS_FLAGS_PROT_NONE);
  return 0;
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* prop,
                                       CUmemAllocationGranularity_flags) {
  return initialized([&] {
    require(prop != nullptr);
    out(granularity) = kGranularity;
  });
}

// `addr` is only a hint.
CUresult cuMemAddressReserve(CUdeviceptr* ptr, size_t size, size_t alignment, CUdeviceptr,
                             unsigned long long flags) {
  return with_virtual_memory([&](VirtualMemory& state) {
    require(ptr && size != 0 && size % getpagesize() == 0 && (alignment & (alignment - 1)) == 0 &&
            flags == 0);
    const uint64_t whole_pages = std::max(size, round_up(size, kGranularity));  // which may wrap
    const auto range = platform().memory().allocate(
        {.size = whole_pages, .device = memory::kNoDevice, .internal = true, .is_reservation = true},
        alignment);
    if (!range) throw core::Error(Status::OutOfMemory, "there are no more addresses to reserve");

    state.reservations[*ptr = range->address] = size;
  });
}

CUresult cuMemAddressFree(CUdeviceptr ptr, size_t size) {
  return with_virtual_memory([&](VirtualMemory& state) {
    require(state.reservations.contains(ptr) && state.reservations[ptr] == size &&
            state.is_unmapped(ptr, size));
    state.reservations.erase(ptr);
    platform().memory().release(ptr);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* prop,
                     unsigned long long flags) {
  return with_virtual_memory([&](VirtualMemory& state) {
    check_properties(prop);
    require(handle && size != 0 && size % kGranularity == 0 && flags == 0);
    *handle = state.physicals.add(std::make_shared<Physical>(state.file, size, *prop));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return with_virtual_memory([&](VirtualMemory& state) { state.physicals.remove(handle); });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* prop,
                                                CUmemGenericAllocationHandle handle) {
  return with_virtual_memory(
      [&](VirtualMemory& state) { out(prop) = state.physicals.at(handle)->properties; });
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return with_virtual_memory([&](VirtualMemory& state) {
    const std::shared_ptr<Physical> physical = state.physicals.at(handle);
    require(size != 0 && (ptr | size) % kGranularity == 0 && size <= physical->size && offset == 0 &&
            flags == 0);
    require(state.is_reserved(ptr, size) && state.is_unmapped(ptr, size));
    require(platform().memory().map({.address = ptr, .size = size, .device = physical->device.ordinal()},
                                    state.file.descriptor(), physical->offset),
            Status::OutOfMemory);
    state.mappings[ptr] = {size, physical};
  });
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t size) {
  for (int ordinal = 0; core::started_platform() && ordinal < platform().device_count(); ++ordinal)
    platform().device(ordinal).drain();
  return with_virtual_memory([&](VirtualMemory& state) {
    const auto mappings = state.mappings_in(ptr, size);
    for (const auto& [address, mapping] : mappings)
      platform().memory().unmap({address, address + mapping.size});
    state.mappings.erase(mappings.begin(), mappings.end());
  });
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc* desc, size_t count) {
  return with_virtual_memory([&](VirtualMemory& state) {
    require(desc && count != 0);
    for (const auto& [address, mapping] : state.mappings_in(ptr, size)) {
      const memory::Range range{address, address + mapping.size};
      memory::Rights rights = platform().memory().rights_in(range);
      for (const CUmemAccessDesc& each : std::span(desc, count))
        rights = memory::with_rights(rights, device_at(each.location), rights_for(each.flags));
      platform().memory().protect(range, rights);
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr ptr) {
  return with_virtual_memory([&](VirtualMemory& state) {
    require(!state.is_unmapped(ptr, 1));
    const memory::Rights rights =
        platform().memory().rights_in({ptr, ptr + 1}) & memory::all_rights_of(device_at(out(location)));
    out(flags) = rights == 0 ? CU_MEM_ACCESS_FLAGS_PROT_NONE : CU_MEM_ACCESS_FLAGS_PROT_READ;
    if ((rights & memory::kWriting) != 0) *flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  });
}

}  // extern "C"
}  // namespace softwarp::driver
