// Finds a PTX module's top-level items without parsing them. Library PTX runs to megabytes, and a program
// launches little of it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ir/target.h"

namespace softwarp::ptx {

struct Item {
  enum class Kind : uint8_t { Entry, Function, Variable };
  enum class Linkage : uint8_t { Internal, Weak, Visible, Declared };

  Kind kind = Kind::Variable;
  Linkage linkage = Linkage::Internal;
  std::string_view name;
  std::optional<uint32_t> count = {};  // for name<count>
  std::string_view text;
  uint32_t line = 0;
};

struct Index {
  ir::Target target;
  std::map<uint32_t, std::string> files;
  std::vector<Item> items;
  std::vector<std::pair<std::string_view, std::string_view>> aliases;  // name, what it stands for
};

// The views point into `ptx`. Throws InputError.
Index index_module(std::string_view ptx);

// Visits the names that an item mentions other than by declaring or calling them.
void for_each_mention(const Item& item, const std::function<void(std::string_view)>& visit);

}  // namespace softwarp::ptx
