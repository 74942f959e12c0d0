// A text file that softwarp_embed, in cmake/Targets.cmake, has compiled in.
#pragma once

#include <string_view>

namespace softwarp {

struct EmbeddedFile {
  std::string_view name;  // without its folder
  std::string_view contents;

  std::string_view stem() const { return name.substr(0, name.find('.')); }
};

}  // namespace softwarp
