// The order of blocks and warps under --seed.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace softwarp::engine {

// SplitMix64, written out since the standard library's shuffles differ between its versions.
class Shuffler {
 public:
  // Each `stream` of a seed gives other numbers.
  Shuffler(uint64_t seed, uint64_t stream) : state_(seed) { state_ = next() ^ stream; }

  std::vector<uint32_t> order_of(size_t count) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (; count > 1; --count) std::swap(order[count - 1], order[next() % count]);
    return order;
  }

  // Short turns are as likely as long ones, so warps interleave at every scale.
  int64_t turn_length(int64_t longest) { return 1 + static_cast<int64_t>(next() % (longest >> next() % 13)); }

 private:
  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

}  // namespace softwarp::engine
