// The targets that PTX is written for, and the features of each: PTX ISA 11.1.2.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

namespace softwarp::ir {

enum class Feature : uint8_t {
#define FEATURE(name, targets) name,
#include "sim/ir/table/features.inc"
#undef FEATURE
  Count,
};
using Features = std::bitset<static_cast<size_t>(Feature::Count)>;

class Target {
 public:
  // Where its code runs: on every later device, on the later ones of its family (f), or on one alone (a).
  enum class Reach : uint8_t { Later, Family, Exact };

  Target() = default;
  explicit Target(int architecture, Reach reach = Reach::Later);
  // From the likes of "90a".
  static Target named(std::string_view name);

  int architecture() const { return architecture_; }  // 80 for sm_80
  Reach reach() const { return reach_; }
  std::string name() const;

  const Features& features() const { return features_; }
  bool has(Feature feature) const { return features_[static_cast<size_t>(feature)]; }
  bool runs_on(int device_architecture) const;

 private:
  int architecture_ = 0;
  Reach reach_ = Reach::Later;
  Features features_;
};

// Throws std::invalid_argument.
Feature feature_named(std::string_view name);
// The first target that has all of them, as "90a".
std::string first_target_with(const Features& features);

}  // namespace softwarp::ir
