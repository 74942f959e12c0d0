// Holds what nvcc expands in line (wide integers, division, libdevice) against the host. NVIDIA wrote that
// code for a card, so it goes wrong where one of our instructions is not like a card's.
//   softwarp run --device h100 expansions PTX WARPS ONE_IN [SEED]
// Each function gets WARPS times 32 samples. ONE_IN is 1 for all functions, and a larger number takes fewer.
#include "tests/sim/semantics/oracles/expansions.h"

#include <climits>
#include <cstdio>
#include <vector>

#include "support/text.h"
#include "tests/sim/semantics/oracles/driver.h"
#include "tests/sim/semantics/oracles/edge_values.h"
#include "tests/sim/semantics/oracles/host_answers.h"

namespace softwarp::oracle {
namespace {

using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;

constexpr Exact kAny = std::numeric_limits<Exact>::infinity();

template <class T>
constexpr bool kIsReal = std::is_floating_point_v<T> || std::is_class_v<T>;

template <class T>
Uint128 draw(std::mt19937_64& random) {
  if constexpr (kIsReal<T>) {
    constexpr int kExponentBits = sizeof(T) == 8 ? 11 : (std::is_same_v<T, __half> ? 5 : 8);
    if (random() % 2) return edge_float(kExponentBits, (8 * sizeof(T)) - 1 - kExponentBits, random);
    const double ordinary = std::uniform_real_distribution(-1.0, 1.0)(random);
    return bits_of(static_cast<T>(std::ldexp(ordinary, static_cast<int>(random() % 11))));
  } else if constexpr (sizeof(T) == 16) {
    return Uint128{one_of({0, ~uint64_t{0}, edge_integer(64, random), random()}, random)} << 64 |
           edge_integer(64, random);
  } else {
    return edge_integer(8 * sizeof(T), random);
  }
}

std::string hex(Uint128 bits) {
  return bits >> 64 ? text("{:#x}{:016x}", static_cast<uint64_t>(bits >> 64), static_cast<uint64_t>(bits))
                    : text("{:#x}", static_cast<uint64_t>(bits));
}

// These two say what is wrong with a result, or nothing. No manual fixes the bits of these functions' NaNs.
template <class T>
std::string unless_equal(Uint128 result, T expected) {
  if constexpr (kIsReal<T>) {
    if (isnan(static_cast<float>(expected)) && isnan(static_cast<float>(value_in<T>(result)))) return "";
  }
  return result == bits_of(expected) ? "" : "not " + hex(bits_of(expected));
}

// Infinity is the step after the largest number.
template <class T>
Exact ulp_at(Exact value) {
  using Limits = std::numeric_limits<T>;
  return std::ldexp(Exact{Limits::epsilon()},
                    std::clamp(std::ilogb(value), Limits::min_exponent - 1, Limits::max_exponent - 1));
}

template <class T>
std::string unless_near(Uint128 result, Exact exact, Exact most_ulps) {
  const T got = value_in<T>(result);
  const T expected = static_cast<T>(exact);
  if (most_ulps == kAny || got == expected || (isnan(got) && isnan(expected))) return "";
  const Exact beyond = std::ldexp(1.0L, std::numeric_limits<T>::max_exponent);
  const Exact error =
      std::abs(std::clamp<Exact>(got, -beyond, beyond) - std::clamp<Exact>(expected, -beyond, beyond)) /
      ulp_at<T>(std::max(std::abs(got), std::abs(expected)));
  return error <= most_ulps ? "" : text("{:.3} ulps from {}", error, hex(bits_of(expected)));
}

struct Function {
  std::string name;
  Uint128 (*draw)(std::mt19937_64&);
  std::string (*objection)(const Sample&);
};

#define EXACT(name, T, on_device, on_host)        \
  {#name, draw<T>, [](const Sample& sample) {     \
     OPERANDS(T, T, sample);                      \
     return unless_equal(sample.result, on_host); \
   }},
#define NEAR(name, T, on_device, exactly, ulps)                                                    \
  {#name, draw<T>, [](const Sample& sample) {                                                      \
     OPERANDS(T, Exact, sample);                                                                   \
     const Exact exact = exactly;                                                                  \
     [[maybe_unused]] const auto absolute = [&](Exact error) { return error / ulp_at<T>(exact); }; \
     return unless_near<T>(sample.result, exact, ulps);                                            \
   }},

std::vector<Function> all_functions() {
  return {
#include "tests/sim/semantics/oracles/expansions.inc"
  };
}

size_t count_wrong(CUmodule module, const Function& function, size_t warps, std::mt19937_64& random) {
  std::vector<Sample> samples(32 * warps);
  for (Sample& sample : samples) {
    for (Uint128* operand : {&sample.x, &sample.y, &sample.z, &sample.w}) *operand = function.draw(random);
    const uint64_t range = one_of({4, 130, 2200}, random);
    sample.n = static_cast<int>((random() % (2 * range)) - range);
  }
  run_warps(module, "compute_" + function.name, warps, std::span(samples));
  size_t wrong = 0;
  for (const Sample& sample : samples) {
    const std::string objection = function.objection(sample);
    if (objection.empty() || ++wrong > 3) continue;
    std::puts(text("{} of {} {} {} {} {} gives {}, {}", function.name, hex(sample.x), hex(sample.y),
                   hex(sample.z), hex(sample.w), sample.n, hex(sample.result), objection)
                  .c_str());
  }
  return wrong;
}

bool run(const char* ptx, size_t warps, size_t one_in, uint64_t seed) {
  start_cuda();
  CUmodule module = nullptr;
  check(cuModuleLoad(&module, ptx));
  std::mt19937_64 random(seed);
  std::vector<Function> functions = all_functions();
  std::ranges::shuffle(functions, random);
  functions.resize(functions.size() / one_in);
  size_t wrong = 0;
  for (const Function& function : functions) wrong += count_wrong(module, function, warps, random);
  std::puts(text("{} functions, {} samples, {} wrong", functions.size(), 32 * warps * functions.size(), wrong)
                .c_str());
  return !functions.empty() && wrong == 0;
}

}  // namespace
}  // namespace softwarp::oracle

int main(int count, char** arguments) try {
  if (count < 4) throw std::runtime_error("usage: expansions PTX WARPS ONE_IN [SEED]");
  const uint64_t seed = count > 4 ? std::stoull(arguments[4]) : 1;
  return softwarp::oracle::run(arguments[1], std::stoul(arguments[2]),
                               std::max(std::stoul(arguments[3]), 1UL), seed)
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
