// A PTX text of a large library, of which a program uses little. What has been worked out from it is kept on
// disk, and the text itself is in memory only while something new is needed from it.
#pragma once

#include <memory>

#include "frontend/ptx/declaration.h"
#include "frontend/ptx/lower/scopes.h"
#include "frontend/ptx/module.h"
#include "frontend/ptx/syntax/index.h"

namespace softwarp::ptx {

struct LoweredFunction {
  // One that the function declares, and that outlives a call.
  struct Variable {
    Layout layout;
    Declarator declarator;
    Neighbours neighbours;
  };

  ir::Kernel code;
  std::string text;
  uint32_t first_variable = 0;  // the number that the module gave it
  std::vector<Variable> variables;
};

class LibraryText {
 public:
  explicit LibraryText(PackedText source);

  // Its functions have no text.
  const Index& index() const { return index_; }
  // Of the item with that position in the index. It is valid while the first result is held.
  std::pair<std::shared_ptr<const std::string>, std::string_view> text_of(size_t item);

  std::optional<LoweredFunction> find(size_t item) const;
  void keep(size_t item, const LoweredFunction& function) const;

 private:
  struct Outline {
    struct Entry {
      Item item;  // without its views
      std::string name, variable;
      uint64_t offset, size;
    };

    ir::Target target;
    std::map<uint32_t, std::string> files;
    std::vector<Entry> entries;
    std::vector<std::pair<std::string, std::string>> aliases;
  };

  std::shared_ptr<const std::string> whole();
  Outline make_outline();

  PackedText source_;
  std::string key_;
  std::weak_ptr<const std::string> whole_;
  Outline outline_;
  Index index_;
};

}  // namespace softwarp::ptx
