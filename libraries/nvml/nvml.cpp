#include "libraries/nvml/nvml.h"

#include <atomic>
#include <bit>

namespace softwarp::libs::nvml {
namespace {

// The first release for CUDA 13.0, by the table of versions in the toolkit's release notes.
constexpr std::string_view kDriverVersion = "580.65.06";

std::atomic<int> users = 0;

std::vector<LibraryGpu> all_gpus() {
  require(users > 0, kUninitialized);
  std::vector<LibraryGpu> gpus;
  for (LibraryGpu gpu{}; softwarp_library_gpu(static_cast<int>(gpus.size()), &gpu) == 0;) gpus.push_back(gpu);
  return gpus;
}

unsigned index_of(nvmlDevice_t device) { return std::bit_cast<uintptr_t>(device) - 1; }

void put_text(std::string_view value, char* buffer, size_t size) {
  require(buffer != nullptr);
  require(value.size() < size, NVML_ERROR_INSUFFICIENT_SIZE);
  buffer[value.copy(buffer, size)] = '\0';
}

std::string uuid_of(const LibraryGpu& gpu) {
  std::string uuid = "GPU";
  for (size_t i = 0; i < gpu.uuid.size(); ++i)
    uuid += text("{}{:02x}", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", int{gpu.uuid[i]});
  return uuid;
}

void find(nvmlDevice_t* device, auto is_wanted) {
  const std::vector<LibraryGpu> gpus = all_gpus();
  const auto found = std::ranges::find_if(gpus, is_wanted);
  require(found != gpus.end(), NVML_ERROR_NOT_FOUND);
  find_by_index(found - gpus.begin(), device);
}

}  // namespace

LibraryGpu gpu_of(nvmlDevice_t device) {
  const std::vector<LibraryGpu> gpus = all_gpus();
  require(index_of(device) < gpus.size());
  return gpus[index_of(device)];
}

void initialize(unsigned /*flags*/) {
  LibraryGpu first{};
  require(softwarp_library_gpu(0, &first) == 0, NVML_ERROR_DRIVER_NOT_LOADED);
  ++users;
}

void shut_down() {
  require(users > 0, kUninitialized);
  --users;
}

void get_driver_version(char* version, unsigned size) {
  all_gpus();
  put_text(kDriverVersion, version, size);
}

void get_cuda_version(int* version) { out(version) = all_gpus().front().cuda_version; }
void get_count(unsigned* count) { out(count) = all_gpus().size(); }

void find_by_index(unsigned index, nvmlDevice_t* device) {
  require(index < all_gpus().size());
  out(device) = std::bit_cast<nvmlDevice_t>(uintptr_t{index} + 1);
}

void find_by_uuid(const char* uuid, nvmlDevice_t* device) {
  require(uuid != nullptr);
  find(device, [&](const LibraryGpu& gpu) { return uuid_of(gpu) == uuid; });
}

// The domain may have any number of digits.
void find_by_bus(const char* bus, nvmlDevice_t* device) {
  require(bus != nullptr);
  find(device,
       [&](const LibraryGpu& gpu) { return lower_case(bus).ends_with(text("0:{:02x}:00.0", gpu.pci_bus)); });
}

void get_index(nvmlDevice_t device, unsigned* index) {
  gpu_of(device);
  out(index) = index_of(device);
}

void get_name(nvmlDevice_t device, char* name, unsigned size) {
  put_text(gpu_of(device).product.data(), name, size);
}
void get_uuid(nvmlDevice_t device, char* uuid, unsigned size) {
  put_text(uuid_of(gpu_of(device)), uuid, size);
}

void get_bus(nvmlDevice_t device, nvmlPciInfo_t* bus) {
  out(bus) = {};
  bus->bus = gpu_of(device).pci_bus;
  put_text(text("0000:{:02X}:00.0", bus->bus), bus->busIdLegacy, sizeof bus->busIdLegacy);
  put_text(text("00000000:{:02X}:00.0", bus->bus), bus->busId, sizeof bus->busId);
}

void get_compute_capability(nvmlDevice_t device, int* major, int* minor) {
  const int architecture = gpu_of(device).architecture;
  out(major) = architecture / 10;
  out(minor) = architecture % 10;
}

void get_memory(nvmlDevice_t device, nvmlMemory_t* memory) {
  const LibraryGpu gpu = gpu_of(device);
  out(memory) = {
      .total = gpu.memory_bytes, .free = gpu.memory_bytes - gpu.used_bytes, .used = gpu.used_bytes};
}

void get_memory(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  require(out(memory).version == nvmlMemory_v2, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
  nvmlMemory_t plain{};
  get_memory(device, &plain);
  *memory = {
      .version = nvmlMemory_v2, .total = plain.total, .reserved = 0, .free = plain.free, .used = plain.used};
}

void get_clock(nvmlDevice_t device, nvmlClockType_t clock, unsigned* mhz) {
  const LibraryGpu gpu = gpu_of(device);
  require(at_most(clock, NVML_CLOCK_VIDEO) != NVML_CLOCK_VIDEO, kUnsupported);
  out(mhz) = clock == NVML_CLOCK_MEM ? gpu.memory_clock_mhz : gpu.clock_mhz;
}

// The first that can carry the device's transfers. 16 lanes move 15,754 MB/s in the third, and twice that in
// each later one.
void get_link_generation(nvmlDevice_t device, unsigned* generation) {
  out(generation) = 3 + std::bit_width(static_cast<unsigned>(gpu_of(device).host_mb_per_s / 15754));
}

void get_link_width(nvmlDevice_t device, unsigned* lanes) {
  gpu_of(device);
  out(lanes) = 16;
}

void get_compute_mode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
  gpu_of(device);
  out(mode) = NVML_COMPUTEMODE_DEFAULT;
}

}  // namespace softwarp::libs::nvml

extern "C" const char* nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_SUCCESS: return "Success";
    case NVML_ERROR_UNINITIALIZED: return "Uninitialized";
    case NVML_ERROR_INVALID_ARGUMENT: return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
    case NVML_ERROR_NOT_FOUND: return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE: return "Insufficient Size";
    case NVML_ERROR_DRIVER_NOT_LOADED: return "Driver Not Loaded";
    default: return "Unknown Error";
  }
}
