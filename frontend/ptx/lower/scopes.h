// What the names in a PTX function stand for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/ptx/declaration.h"

namespace softwarp::ptx {

struct Entity {
  enum class Kind : uint8_t {
    Register,     // the first of `parts` registers from `index` on
    Label,        // the label numbered `index`
    Targets,      // the .branchtargets list numbered `index`
    Frame,        // `size` bytes at offset `index` of the function's frame
    KernelParam,  // likewise, of the kernel's parameters
    Global,       // the module's item `index`: a variable or a function
  };
  Kind kind = Kind::Register;
  uint32_t index = 0;
  uint32_t parts = 1;  // a vector or a 128-bit register is several
  uint32_t size = 0;
  ir::Type type = ir::Type::None;
  ir::Space space = ir::Space::Generic;
};

// The items that a function's own variables are, by the names that an initializer gives them.
using Neighbours = std::map<std::string, uint32_t>;

// The module around a function.
class ModuleScope {
 public:
  virtual ~ModuleScope() = default;
  virtual std::optional<Entity> find(const std::string& name) = 0;
  // For a shared, global or constant variable that is declared inside the function.
  virtual Entity define(const Layout& layout, const Declarator& declarator, Neighbours neighbours) = 0;
  virtual std::optional<Entity> any_constant() = 0;
  virtual std::optional<uint32_t> file_index(uint32_t file_number) = 0;
  virtual bool is_system_header(uint32_t file_number) = 0;
  virtual ir::Target target() = 0;
};

class Scopes {
 public:
  Scopes(ir::Function& function, ModuleScope& module_scope)
      : function_(function), module_scope_(module_scope) {}

  void enter() { scopes_.push_back({.frame_top = frame_top_}); }
  void leave();

  void add(const std::string& name, const Entity& entity) { scopes_.back().names[name] = entity; }
  void declare(const Declaration& declaration);
  // Lasts until the current scope ends.
  ir::FrameSlot allocate_in_frame(uint64_t size, uint32_t alignment);
  std::optional<Entity> find(const std::string& name);
  ModuleScope& module_scope() const { return module_scope_; }

 private:
  // %r<100>. Its members come into being when they are first named.
  struct Family {
    Layout layout;
    uint32_t count;
    ir::FrameSlot slot;  // of them all, if they are in the frame
  };
  struct Scope {
    std::unordered_map<std::string, Entity> names = {};
    std::unordered_map<std::string, Family> families = {};
    uint32_t frame_top = 0;
  };

  Entity create_register(const Layout& layout, const std::string& name);
  ir::FrameSlot make_room(const Layout& layout, uint64_t count);
  Entity create(const Layout& layout, const Declarator& declarator, uint32_t frame_offset);
  void find_neighbours(const Expression& initializer, Neighbours& found);
  std::optional<Entity> find_in(Scope& scope, const std::string& name);

  ir::Function& function_;
  ModuleScope& module_scope_;
  std::vector<Scope> scopes_;
  uint32_t frame_top_ = 0;
};

}  // namespace softwarp::ptx
