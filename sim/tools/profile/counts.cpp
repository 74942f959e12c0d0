#include "sim/tools/profile/counts.h"

#include <numeric>

#include "support/numbers.h"

namespace softwarp::profiler {
namespace {

template <class T, size_t kSize>
void add_each(std::array<T, kSize>& to, const std::array<T, kSize>& from) {
  for (size_t i = 0; i < kSize; ++i) {
    if constexpr (requires { to[i] += from[i]; }) {
      to[i] += from[i];
    } else {
      add_each(to[i], from[i]);
    }
  }
}

}  // namespace

Traffic& Traffic::operator+=(const Traffic& other) {
  requests += other.requests;
  steps += other.steps;
  ideal_steps += other.ideal_steps;
  bytes += other.bytes;
  distinct_bytes += other.distinct_bytes;
  return *this;
}

Counts& Counts::operator+=(const Counts& other) {
  warp_instructions += other.warp_instructions;
  thread_instructions += other.thread_instructions;
  enabled_thread_instructions += other.enabled_thread_instructions;
  branches += other.branches;
  divergent_branches += other.divergent_branches;
  add_each(mix, other.mix);
  add_each(arithmetic, other.arithmetic);
  add_each(flop, other.flop);
  add_each(traffic, other.traffic);
  add_each(bulk_traffic, other.bulk_traffic);
  wgmma_traffic += other.wgmma_traffic;
  tensor_flop += other.tensor_flop;
  tensor_integer_operations += other.tensor_integer_operations;
  return *this;
}

double imbalance_of(const std::vector<uint64_t>& by_channel) {
  if (by_channel.empty()) return 0;
  return ratio(std::ranges::max(by_channel) * by_channel.size(),
               std::reduce(by_channel.begin(), by_channel.end()));
}

}  // namespace softwarp::profiler
