// The CUDA_* environment variables that change what a program sees: CUDA Programming Guide, "CUDA
// Environment Variables".
#pragma once

#include <string>
#include <vector>

namespace softwarp::core {

struct CudaVariables {
  std::vector<int> visible_gpus;  // the machine's number for each of the program's devices
  bool blocks_launches = false;
  bool disables_jit = false;
  bool loads_eagerly = false;

  // For a machine with that many GPUs. Throws Error if none is visible.
  static CudaVariables from_environment(int gpus);
  // For a kernel that has no machine code for the device. Throws Error.
  void require_jit_for(const std::string& kernel) const;
};

// Its 16 bytes. The first ones differ, so that it can be abbreviated like a card's.
std::string uuid_of_gpu(int number);
inline int pci_bus_of_gpu(int number) { return number + 1; }

}  // namespace softwarp::core
