// Gives a module's variables their memory and initial values, when they are first needed.
#pragma once

#include <map>
#include <vector>

#include "sim/ir/kernel.h"
#include "sim/memory/address_space.h"

namespace softwarp::engine {

// Each device has its own copy of a variable, unless that is managed. Not thread-safe.
class ModuleVariables {
 public:
  ModuleVariables(ir::Module& module, memory::AddressSpace& memory) : module_(module), memory_(memory) {}

  // Throws InputError, or std::bad_alloc if there is no room.
  uint64_t address_of(uint64_t variable, int device);
  // For when the device's memory has been released.
  void forget(int device);
  // For when nothing can use them any more.
  void release();

 private:
  using Placed = std::pair<const ir::Variable*, uint64_t>;
  uint64_t place(uint64_t id, int device, std::vector<Placed>& uninitialized);

  ir::Module& module_;
  memory::AddressSpace& memory_;
  std::map<std::pair<int, uint64_t>, uint64_t> addresses_;  // by device and variable
};

}  // namespace softwarp::engine
