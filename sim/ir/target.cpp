#include "sim/ir/target.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "support/text.h"

namespace softwarp::ir {
namespace {

using Reach = Target::Reach;

struct FeatureRow {
  std::string_view name, targets;
};

constexpr std::array kFeatures = {
#define FEATURE(name, targets) FeatureRow{#name, targets},
#include "sim/ir/table/features.inc"
#undef FEATURE
};

struct TargetName {
  int architecture;
  Reach reach;
};

TargetName read_target(std::string_view name) {
  const std::string_view digits = name.substr(0, name.find_first_not_of("0123456789"));
  const auto architecture = static_cast<int>(parse_integer(digits).value_or(0));
  if (name.ends_with('a')) return {architecture, Reach::Exact};
  return {architecture, name.ends_with('f') ? Reach::Family : Reach::Later};
}

// A family is the devices of one major version.
bool reaches(TargetName from, int architecture) {
  if (from.reach == Reach::Exact) return architecture == from.architecture;
  return architecture >= from.architecture &&
         (from.reach == Reach::Later || architecture / 10 == from.architecture / 10);
}

// A target may use a feature only if every device that runs it has the feature.
bool may_use(TargetName target, TargetName source) {
  if (source.reach == Reach::Exact && target.reach != Reach::Exact) return false;
  if (source.reach == Reach::Family && target.reach == Reach::Later) return false;
  return reaches(source, target.architecture);
}

}  // namespace

Target::Target(int architecture, Reach reach) : architecture_(architecture), reach_(reach) {
  for (size_t i = 0; i < kFeatures.size(); ++i) {
    features_[i] = std::ranges::any_of(split(kFeatures[i].targets, ' '), [&](std::string_view source) {
      return may_use({architecture, reach}, read_target(source));
    });
  }
}

Target Target::named(std::string_view name) {
  const auto [architecture, reach] = read_target(name);
  return Target(architecture, reach);
}

std::string Target::name() const {
  if (reach_ == Reach::Later) return std::to_string(architecture_);
  return text("{}{}", architecture_, reach_ == Reach::Exact ? 'a' : 'f');
}

bool Target::runs_on(int device_architecture) const {
  return reaches({architecture_, reach_}, device_architecture);
}

Feature feature_named(std::string_view name) {
  const auto* row = std::ranges::find(kFeatures, name, &FeatureRow::name);
  if (row == kFeatures.end()) throw std::invalid_argument(text("no feature is called {}", name));
  return static_cast<Feature>(row - kFeatures.begin());
}

std::string first_target_with(const Features& features) {
  Target first;
  for (size_t i = 0; i < kFeatures.size(); ++i) {
    if (!features[i] || first.features()[i]) continue;
    first = Target::named(split(kFeatures[i].targets, ' ')[0]);
  }
  return first.name();
}

}  // namespace softwarp::ir
