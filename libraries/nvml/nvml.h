// As much of NVML as frameworks need to find the devices. It does not start CUDA, so they can still fork.
#pragma once

#define NVML_NO_UNVERSIONED_FUNC_DEFS  // so that the header declares the old forms too
#include <nvml.h>

#include "libraries/common/calls.h"

namespace softwarp::libs::nvml {

constexpr Statuses kStatuses = {NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED,
                                NVML_ERROR_UNINITIALIZED, NVML_ERROR_UNKNOWN, NVML_ERROR_MEMORY};

void initialize(unsigned flags = 0);
void shut_down();
void get_driver_version(char* version, unsigned size);
void get_cuda_version(int* version);
void get_count(unsigned* count);
void find_by_index(unsigned index, nvmlDevice_t* device);
void find_by_uuid(const char* uuid, nvmlDevice_t* device);
void find_by_bus(const char* bus, nvmlDevice_t* device);

void get_index(nvmlDevice_t device, unsigned* index);
void get_name(nvmlDevice_t device, char* name, unsigned size);
void get_uuid(nvmlDevice_t device, char* uuid, unsigned size);
void get_bus(nvmlDevice_t device, nvmlPciInfo_t* bus);
void get_compute_capability(nvmlDevice_t device, int* major, int* minor);
void get_memory(nvmlDevice_t device, nvmlMemory_t* memory);
void get_memory(nvmlDevice_t device, nvmlMemory_v2_t* memory);
void get_clock(nvmlDevice_t device, nvmlClockType_t clock, unsigned* mhz);
void get_link_generation(nvmlDevice_t device, unsigned* generation);
void get_link_width(nvmlDevice_t device, unsigned* lanes);
void get_compute_mode(nvmlDevice_t device, nvmlComputeMode_t* mode);

LibraryGpu gpu_of(nvmlDevice_t device);

// Sensors and links. Many cards lack some, so programs expect this answer and it needs no message.
void not_on_this_card(nvmlDevice_t device, auto... /*results*/) {
  gpu_of(device);
  throw Failure{kUnsupported};
}

}  // namespace softwarp::libs::nvml
