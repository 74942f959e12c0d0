// cuRAND's sequences, from the generators of the toolkit's device API.
#pragma once

#include <curand.h>

#include <memory>
#include <span>

namespace softwarp::libs::curand {

constexpr unsigned kMostDimensions = 3667;

struct Settings {
  curandRngType_t type;
  curandOrdering_t ordering;
  uint64_t seed = 0;
  uint64_t offset = 0;  // where a sequence starts, which moves on as results are taken
  unsigned dimensions = 1;

  bool is_quasi() const { return type >= CURAND_RNG_QUASI_DEFAULT; }
  bool is_twister() const { return type == CURAND_RNG_PSEUDO_MTGP32; }
  bool is_philox() const { return type == CURAND_RNG_PSEUDO_PHILOX4_32_10; }
  bool makes_normals_in_pairs() const { return !is_quasi() && !is_twister() && !is_philox(); }
};

// Each call goes on where the last one ended.
class Sequence {
 public:
  static std::shared_ptr<Sequence> make(const Settings& settings);
  virtual ~Sequence() = default;

  virtual void bits(std::span<unsigned> results) = 0;
  virtual void bits(std::span<unsigned long long> results) = 0;
  virtual void uniform(std::span<float> results) = 0;
  virtual void uniform(std::span<double> results) = 0;
  virtual void normal(std::span<float> results) = 0;
  virtual void normal(std::span<double> results) = 0;
};

// Joe and Kuo's, for 64 bits. The upper halves of the first 32 are those for 32 bits.
std::span<const uint64_t, 64> sobol_directions(unsigned dimension);

}  // namespace softwarp::libs::curand
