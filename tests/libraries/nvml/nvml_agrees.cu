// NVML describes the devices that CUDA does, and a process that has used it can still fork and use CUDA.
#include <nvml.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../common/check.h"

int main() {
  unsigned count = 0;
  EQ(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
  CK(nvmlInit());
  CK(nvmlDeviceGetCount(&count));
  EQ(count, 2);
  if (fork() == 0) _exit(cudaFree(nullptr));
  int status = -1;
  wait(&status);
  EQ(status, 0);

  cudaDeviceProp properties;
  char bus[32], name[NVML_DEVICE_NAME_V2_BUFFER_SIZE], uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
  CK(cudaGetDeviceProperties(&properties, 1));
  CK(cudaDeviceGetPCIBusId(bus, sizeof bus, 1));
  nvmlDevice_t device, again;
  CK(nvmlDeviceGetHandleByPciBusId(bus, &device));
  CK(nvmlDeviceGetUUID(device, uuid, sizeof uuid));
  CK(nvmlDeviceGetHandleByUUID(uuid, &again));
  CK(nvmlDeviceGetIndex(again, &count));
  EQ(count, 1);
  CK(nvmlDeviceGetName(device, name, sizeof name));
  EQ(std::strcmp(name, properties.name), 0);
  EQ(nvmlDeviceGetName(device, name, 4), NVML_ERROR_INSUFFICIENT_SIZE);
  int major = 0, minor = 0;
  CK(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
  EQ((10 * major) + minor, (10 * properties.major) + properties.minor);

  size_t free = 0, total = 0;
  nvmlMemory_t memory;
  CK(cudaSetDevice(1));
  device_zeros<char>(1 << 22);
  CK(cudaMemGetInfo(&free, &total));
  CK(nvmlDeviceGetMemoryInfo(device, &memory));
  EQ(memory.free, free);
  EQ(memory.total, total);
  return ok();
}
