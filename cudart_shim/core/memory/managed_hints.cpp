#include "cudart_shim/core/memory/managed_hints.h"

namespace softwarp::core {

ManagedHints::Stretches::iterator ManagedHints::split_at(uint64_t address) {
  return stretches_.try_emplace(address, std::prev(stretches_.upper_bound(address))->second).first;
}

void ManagedHints::change(memory::Range range, const std::function<void(Hints&)>& edit) {
  const std::scoped_lock lock(mutex_);
  const auto end = split_at(range.end);
  for (auto stretch = split_at(range.begin); stretch != end; ++stretch) edit(stretch->second);
}

std::vector<Hints> ManagedHints::within(memory::Range range) {
  std::vector<Hints> found;
  change(range, [&](const Hints& hints) { found.push_back(hints); });
  return found;
}

void ManagedHints::forget(memory::Range range) {
  const std::scoped_lock lock(mutex_);
  const auto end = split_at(range.end);
  stretches_.erase(split_at(range.begin), end);
  stretches_[range.begin] = {};
}

}  // namespace softwarp::core
