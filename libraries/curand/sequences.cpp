#include "libraries/curand/sequences.h"

#include <cmath>
#include <numbers>
#include <vector>

#include <boost/math/special_functions/erf.hpp>
#include <boost/random/sobol.hpp>

#define QUALIFIERS static inline  // in place of __device__
#include <curand_kernel.h>
#include <curand_mtgp32_host.h>

namespace softwarp::libs::curand {
namespace {

// The normal distribution's quantile at the middle of the word's interval. On the host, the headers' own is a
// stub.
template <class Real, class Word>
Real normal_at(Word word) {
  constexpr int kBits = sizeof(Word) == 8 && sizeof(Real) == 8 ? 53 : 32;
  const uint64_t top = word >> ((8 * sizeof(Word)) - kBits);
  const uint64_t mirrored = std::min(top, (uint64_t{1} << kBits) - 1 - top);
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double share = std::ldexp(static_cast<double>(mirrored) + 0.5, 1 - kBits);
  const double distance = std::numbers::sqrt2 * boost::math::erfc_inv(share, InDoubles());
  return static_cast<Real>(top == mirrored ? -distance : distance);
}

// The manual's orderings: many threads, each with a subsequence of its own, take turns.
template <class State>
class Interleaved final : public Sequence {
 public:
  Interleaved(const Settings& settings, size_t threads)
      : settings_(settings), states_(threads), position_(settings.offset) {}

  void bits(std::span<unsigned> results) override {
    for (unsigned& result : results) result = ::curand(next());
  }
  void bits(std::span<unsigned long long> /*refused earlier*/) override {}
  void uniform(std::span<float> results) override {
    for (float& result : results) result = curand_uniform(next());
  }
  void uniform(std::span<double> results) override {
    for (double& result : results) result = curand_uniform_double(next());
  }
  void normal(std::span<float> results) override {
    for (size_t i = 0; i < results.size(); i += 2) store(results.subspan(i), curand_normal2(next()));
  }
  void normal(std::span<double> results) override {
    for (size_t i = 0; i < results.size(); i += 2) store(results.subspan(i), curand_normal2_double(next()));
  }

 private:
  static void store(auto results, auto pair) {
    results[0] = pair.x;
    results[1] = pair.y;
  }

  // A thread's start is one jump from that of the thread before it, which is much quicker than from the seed.
  State* next() {
    const uint64_t thread = position_ % states_.size();
    const uint64_t taken = position_ - settings_.offset;
    if (taken < states_.size()) {  // the thread's first turn
      if (taken == 0 || thread == 0)
        curand_init(settings_.seed, thread, position_ / states_.size(), &next_start_);
      states_[thread] = next_start_;
      to_next_thread(&next_start_);
    }
    ++position_;
    return &states_[thread];
  }
  static void to_next_thread(curandStateXORWOW_t* state) { skipahead_sequence(1, state); }
  static void to_next_thread(curandStateMRG32k3a_t* state) { skipahead_subsequence(1, state); }

  Settings settings_;
  std::vector<State> states_;
  State next_start_{};
  uint64_t position_;
};

// A thread makes four results in its turn, and moves on only when the last of them is taken.
class Philox final : public Sequence {
 public:
  explicit Philox(const Settings& settings)
      : key_{static_cast<unsigned>(settings.seed), static_cast<unsigned>(settings.seed >> 32)},
        position_(settings.offset) {
    for (size_t thread = 0; thread < kThreads; ++thread)
      counters_[thread] = (position_ / 4 / kThreads) + (thread < position_ / 4 % kThreads ? 1 : 0);
  }

  void bits(std::span<unsigned> results) override {
    fill(results, [](uint4 words) { return std::array{words.x, words.y, words.z, words.w}; });
  }
  void bits(std::span<unsigned long long> /*refused earlier*/) override {}
  void uniform(std::span<float> results) override {
    fill(results, [](uint4 words) { return std::bit_cast<std::array<float, 4>>(_curand_uniform4(words)); });
  }
  void uniform(std::span<double> results) override {
    fill(results, [](uint4 words) {
      return std::array{_curand_uniform_double_hq(words.x, words.y),
                        _curand_uniform_double_hq(words.z, words.w)};
    });
  }
  void normal(std::span<float> results) override {
    fill(results, [](uint4 words) {
      const float2 first = _curand_box_muller(words.x, words.y);
      const float2 second = _curand_box_muller(words.z, words.w);
      return std::array{first.x, first.y, second.x, second.y};
    });
  }
  void normal(std::span<double> results) override {
    fill(results, [](uint4 words) {
      const double2 pair = _curand_box_muller_double(words.x, words.y, words.z, words.w);
      return std::array{pair.x, pair.y};
    });
  }

 private:
  static constexpr size_t kThreads = 65'536;

  // `convert` gives the results of one counter's words.
  template <class T>
  void fill(std::span<T> results, auto convert) {
    constexpr size_t kEach = sizeof(uint4) / sizeof(T);
    std::array<T, kEach> made{};
    for (T& result : results) {
      const unsigned thread = position_ / 4 % kThreads;
      const size_t place = position_++ % 4;
      if (&result == results.data() || place % kEach == 0) {
        const uint64_t counter = counters_[thread] + (place / kEach);
        made = convert(curand_Philox4x32_10(
            {static_cast<unsigned>(counter), static_cast<unsigned>(counter >> 32), thread, 0}, key_));
      }
      result = made[place % kEach];
      if (place == 3) counters_[thread] += 4 / kEach;
    }
  }

  uint2 key_;
  uint64_t position_;
  std::array<uint64_t, kThreads> counters_{};
};

// MTGP32. Each generator has parameters of its own and gives 256 words in its turn, one for each result.
class Twister final : public Sequence {
 public:
  Twister(uint64_t seed, unsigned generators) : states_(generators) {
    for (unsigned i = 0; i < generators; ++i) {
      const mtgp32_params_fast_t& own = mtgp32dc_params_fast_11213[i];
      mtgp32_init_state(states_[i].s, &own, (seed ^ (seed >> 32)) + i + 1);
      tables_.pos_tbl[i] = own.pos;
      tables_.sh1_tbl[i] = own.sh1;
      tables_.sh2_tbl[i] = own.sh2;
      tables_.mask[0] = own.mask;
      std::ranges::copy(own.tbl, tables_.param_tbl[i]);
      std::ranges::copy(own.tmp_tbl, tables_.temper_tbl[i]);
    }
  }

  void bits(std::span<unsigned> results) override {
    for (unsigned& result : results) result = word();
  }
  void bits(std::span<unsigned long long> /*refused earlier*/) override {}
  void uniform(std::span<float> results) override {
    for (float& result : results) result = _curand_uniform(word());
  }
  void uniform(std::span<double> results) override {
    for (double& result : results) result = _curand_uniform_double(word());
  }
  void normal(std::span<float> results) override {
    for (float& result : results) result = normal_at<float>(word());
  }
  void normal(std::span<double> results) override {
    for (double& result : results) result = normal_at<double>(word());
  }

 private:
  uint32_t word() {
    const size_t generator = position_++ / THREAD_NUM % states_.size();
    curandStateMtgp32_t& state = states_[generator];
    state.k = &tables_;
    state.pIdx = static_cast<int>(generator);
    return curand_mtgp32_specific(&state, 0, 1);
  }

  mtgp32_kernel_params_t tables_{};
  std::vector<curandStateMtgp32_t> states_;
  uint64_t position_ = 0;
};

// All of one dimension's results come before the next one's.
template <class Word>
class Sobol final : public Sequence {
 public:
  explicit Sobol(const Settings& settings) : dimensions_(settings.dimensions), point_(settings.offset) {}

  void bits(std::span<unsigned> results) override {
    fill(results, [](Word word) { return word; });
  }
  void bits(std::span<unsigned long long> results) override {
    fill(results, [](Word word) { return word; });
  }
  void uniform(std::span<float> results) override {
    fill(results, [](Word word) { return _curand_uniform(word); });
  }
  void uniform(std::span<double> results) override {
    fill(results, [](Word word) { return _curand_uniform_double(word); });
  }
  void normal(std::span<float> results) override {
    fill(results, [](Word word) { return normal_at<float>(word); });
  }
  void normal(std::span<double> results) override {
    fill(results, [](Word word) { return normal_at<double>(word); });
  }

 private:
  void fill(auto results, auto convert) {
    const size_t points = results.size() / dimensions_;
    for (unsigned dimension = 0; dimension < dimensions_; ++dimension) {
      const std::span<const uint64_t, 64> directions = sobol_directions(dimension);
      for (size_t i = 0; i < points; ++i) {
        const Word index = point_ + i;
        uint64_t word = 0;
        for (Word gray = index ^ (index >> 1); gray != 0; gray &= gray - 1)
          word ^= directions[std::countr_zero(gray)];
        results[(dimension * points) + i] = convert(static_cast<Word>(word >> (64 - (8 * sizeof(Word)))));
      }
    }
    point_ += points;
  }

  unsigned dimensions_;
  uint64_t point_;
};

}  // namespace

std::shared_ptr<Sequence> Sequence::make(const Settings& settings) {
  const bool is_legacy = settings.ordering == CURAND_ORDERING_PSEUDO_LEGACY;
  switch (settings.type) {
    case CURAND_RNG_PSEUDO_MRG32K3A:
      return std::make_shared<Interleaved<curandStateMRG32k3a_t>>(settings, is_legacy ? 4096 : 81920);
    case CURAND_RNG_PSEUDO_PHILOX4_32_10: return std::make_shared<Philox>(settings);
    case CURAND_RNG_PSEUDO_MTGP32: return std::make_shared<Twister>(settings.seed, is_legacy ? 64 : 192);

    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32: return std::make_shared<Sobol<unsigned>>(settings);
    case CURAND_RNG_QUASI_SOBOL64: return std::make_shared<Sobol<unsigned long long>>(settings);
    default: return std::make_shared<Interleaved<curandStateXORWOW_t>>(settings, 4096);
  }
}

std::span<const uint64_t, 64> sobol_directions(unsigned dimension) {
  static const auto* const kAll = [] {
    const boost::random::qrng_detail::sobol_lattice<uint64_t, 64, boost::random::default_sobol_table> lattice(
        kMostDimensions);
    auto* all = new std::vector<std::array<uint64_t, 64>>(kMostDimensions);
    for (size_t i = 0; i < size_t{64} * kMostDimensions; ++i)
      (*all)[i % kMostDimensions][i / kMostDimensions] = *lattice.iter_at(i);
    return all;
  }();
  return (*kAll)[dimension];
}

}  // namespace softwarp::libs::curand
