#include "frontend/ptx/lower/scopes.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "support/bits.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::ptx {

namespace {

bool is_in_frame(const Layout& layout) {
  return layout.space == ir::Space::Local || layout.space == ir::Space::KernelParam;
}

// A parameter without a size holds whatever the caller passes, up to this.
uint64_t size_in_frame(const Layout& layout) { return layout.is_unsized ? 4096 : layout.size; }
uint64_t stride_of(const Layout& layout) { return round_up(size_in_frame(layout), layout.alignment); }

}  // namespace

void Scopes::leave() {
  frame_top_ = scopes_.back().frame_top;
  scopes_.pop_back();
}

ir::FrameSlot Scopes::allocate_in_frame(uint64_t size, uint32_t alignment) {
  constexpr uint64_t kLargestFrame = 1 << 30;
  const uint32_t offset = round_up(frame_top_, alignment);
  if (offset + size > kLargestFrame) throw InputError(text("{} has too much local memory", function_.name));
  frame_top_ = offset + size;
  function_.frame_size = std::max(function_.frame_size, frame_top_);
  function_.frame_alignment = std::max(function_.frame_alignment, alignment);
  return {offset, static_cast<uint32_t>(size)};
}

Entity Scopes::create_register(const Layout& layout, const std::string& name) {
  const bool is_pair = layout.type == ir::Type::B128;
  const Entity entity{.kind = Entity::Kind::Register,
                      .index = static_cast<uint32_t>(function_.registers.size()),
                      .parts = is_pair ? 2 : layout.vector,
                      .type = is_pair ? ir::Type::B64 : layout.type};
  for (uint32_t part = 0; part < entity.parts; ++part) {
    function_.register_names.push_back({entity.parts == 1 ? name : text("{}.{}", name, "xyzw"[part % 4]),
                                        function_.new_register(entity.type).index, entity.type});
  }
  kRegisters.check(function_.register_names.size(), function_.name);
  return entity;
}

ir::FrameSlot Scopes::make_room(const Layout& layout, uint64_t count) {
  if (!is_in_frame(layout) || count == 0) return {};
  const ir::FrameSlot slot =
      allocate_in_frame(((count - 1) * stride_of(layout)) + size_in_frame(layout), layout.alignment);
  if (layout.space == ir::Space::Local) function_.local_variables.push_back(slot);
  if (layout.space == ir::Space::Local || scopes_.size() == 1)
    function_.variables_size = std::max(function_.variables_size, frame_top_);
  return slot;
}

void Scopes::find_neighbours(const Expression& initializer, Neighbours& found) {
  for (const Expression& item : initializer.items) find_neighbours(item, found);
  if (initializer.kind != Expression::Kind::Name) return;
  if (const std::optional<Entity> entity = find(initializer.text);
      entity && entity->kind == Entity::Kind::Global)
    found[initializer.text] = entity->index;
}

Entity Scopes::create(const Layout& layout, const Declarator& declarator, uint32_t frame_offset) {
  if (!layout.space) return create_register(layout, declarator.name);
  if (is_in_frame(layout)) {
    return {.kind = Entity::Kind::Frame,
            .index = frame_offset,
            .size = static_cast<uint32_t>(size_in_frame(layout)),
            .type = layout.type,
            .space = layout.space == ir::Space::Local ? ir::Space::Local : ir::Space::CallParam};
  }
  Neighbours neighbours;
  if (declarator.initializer) find_neighbours(*declarator.initializer, neighbours);
  return module_scope_.define(layout, declarator, std::move(neighbours));
}

void Scopes::declare(const Declaration& declaration) {
  for (const Declarator& declarator : declaration.declarators) {
    const Layout layout = layout_of(declaration, declarator);
    if (declarator.count && !declarator.dimensions.empty())
      throw InputError(text("the numbered names {} cannot be arrays", declarator.name));
    const ir::FrameSlot slot = make_room(layout, declarator.count.value_or(1));
    if (declarator.count) {
      scopes_.back().families[declarator.name] = {layout, *declarator.count, slot};
    } else {
      add(declarator.name, create(layout, declarator, slot.offset));
    }
  }
}

std::optional<Entity> Scopes::find_in(Scope& scope, const std::string& name) {
  if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
  // A family's own name may end in digits, so try every split.
  for (size_t stem = name.find_last_not_of("0123456789") + 1; stem < name.size() && !scope.families.empty();
       ++stem) {
    const auto family = scope.families.find(name.substr(0, stem));
    uint32_t member = 0;  // in decimal, even after a zero
    if (family == scope.families.end() ||
        std::from_chars(&name[stem], std::to_address(name.end()), member).ec != std::errc() ||
        member >= family->second.count)
      continue;
    const auto& [layout, count, slot] = family->second;
    Declarator declarator;
    declarator.name = text("{}{}", family->first, member);
    if (!scope.names.contains(declarator.name))
      scope.names[declarator.name] = create(layout, declarator, slot.offset + (member * stride_of(layout)));
    return scope.names[declarator.name];
  }
  return std::nullopt;
}

std::optional<Entity> Scopes::find(const std::string& name) {
  if (const size_t dot = name.find('.'); dot != std::string::npos) {
    std::optional<Entity> whole = find(name.substr(0, dot));
    const size_t position =
        name.size() == dot + 2 ? std::string_view("xyzwrgba").find(name.back()) : std::string::npos;
    if (!whole || whole->parts == 1 || position == std::string::npos || position % 4 >= whole->parts)
      return std::nullopt;
    whole->index += position % 4;
    whole->parts = 1;
    return whole;
  }
  for (Scope& scope : scopes_ | std::views::reverse) {
    if (auto entity = find_in(scope, name)) return entity;
  }
  return module_scope_.find(name);
}

}  // namespace softwarp::ptx
