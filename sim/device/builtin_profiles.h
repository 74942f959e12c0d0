// The files in profiles/, compiled in so that the libraries need nothing beside them.
#pragma once

#include <span>
#include <string_view>

namespace softwarp::device {

struct BuiltinProfile {
  std::string_view name;
  std::string_view toml;
};

std::span<const BuiltinProfile> builtin_profiles();

}  // namespace softwarp::device
