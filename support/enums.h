// Helpers for enumerations.
#pragma once

#include <algorithm>
#include <initializer_list>

// Makes < and its kin a build error, for an enumeration whose order must mean nothing.
#define SOFTWARP_UNORDERED(Enum)        \
  bool operator<(Enum, Enum) = delete;  \
  bool operator>(Enum, Enum) = delete;  \
  bool operator<=(Enum, Enum) = delete; \
  bool operator>=(Enum, Enum) = delete

namespace softwarp {

template <class Enum>
constexpr bool is_one_of(Enum value, std::initializer_list<Enum> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

}  // namespace softwarp
