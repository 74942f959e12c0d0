#include "sim/engine/program/module_variables.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace softwarp::engine {

// Initializers may point at each other, in long chains or in circles, so placing comes before filling.
uint64_t ModuleVariables::address_of(uint64_t variable, int device) {
  std::vector<Placed> uninitialized;
  const uint64_t result = place(variable, device, uninitialized);
  while (!uninitialized.empty()) {
    const auto [next, address] = uninitialized.back();
    uninitialized.pop_back();
    std::byte* bytes = memory_.backing_of(address);
    std::ranges::copy(next->initial_bytes, bytes);
    for (const ir::Variable::Relocation& relocation : next->relocations) {
      const ir::Symbol& target = relocation.target;
      const uint64_t base =
          target.kind == ir::Symbol::Kind::Known ? target.value : place(target.value, device, uninitialized);
      const uint64_t value = (base + relocation.addend) >> (8 * relocation.first_byte);
      std::memcpy(bytes + relocation.offset, &value, relocation.size);
    }
  }
  return result;
}

uint64_t ModuleVariables::place(uint64_t id, int device, std::vector<Placed>& uninitialized) {
  const ir::Variable& variable = module_.variable(id);
  const std::pair key(variable.is_managed ? memory::kNoDevice : device, id);
  if (const auto known = addresses_.find(key); known != addresses_.end()) return known->second;

  const auto allocation =
      memory_.allocate({.size = variable.size,
                        .kind = variable.is_managed ? memory::Kind::Managed : memory::Kind::Device,
                        .device = key.first,
                        .internal = true,
                        .constant = variable.is_constant,
                        .name = variable.name},
                       variable.alignment);
  if (!allocation) throw std::bad_alloc();
  memory_.clear(*allocation);
  uninitialized.emplace_back(&variable, allocation->address);
  return addresses_[key] = allocation->address;
}

void ModuleVariables::release() {
  for (const auto& [key, address] : std::exchange(addresses_, {})) memory_.release(address);
}

void ModuleVariables::forget(int device) {
  std::erase_if(addresses_, [&](const auto& entry) {
    if (entry.first.first == device) memory_.release(entry.second);
    return entry.first.first == device;
  });
}

}  // namespace softwarp::engine
