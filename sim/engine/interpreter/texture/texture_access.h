// What the texture and surface instructions share.
#pragma once

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/ir/operands/texture.h"
#include "support/text.h"

namespace softwarp::engine {

using ir::TextureSource;
using TextureUse = memory::Texture::Use;

// The sources of one such instruction, in one lane.
class TextureOperands {
 public:
  TextureOperands(const Warp& warp, const Op* op, unsigned lane)
      : warp_(warp), op_(op), slots_(op->all_slots + op->instruction->dests.size()), lane_(lane) {}

  template <class T>
  T get(unsigned position) const {
    return Source<T>(warp_, slots_[position])[lane_];
  }

  template <class T, class As = T>
  std::array<As, 3> axes(unsigned first) const {
    return {static_cast<As>(get<T>(first)), static_cast<As>(get<T>(first + 1)),
            static_cast<As>(get<T>(first + 2))};
  }

  const memory::Texture* find(TextureUse use) const {
    return warp_.block().launch().services->textures().find(get<uint64_t>(TextureSource::kHandle), use);
  }

  // Throws Fault.
  const memory::Texture& object(TextureUse use) const {
    const memory::Texture* found = find(use);
    if (!found) [[unlikely]] {
      fail(Fault::Kind::IllegalAddress,
           text("{:#x} is not a {} object of this device (never created, or destroyed?)",
                get<uint64_t>(TextureSource::kHandle), use == TextureUse::Texture ? "texture" : "surface"));
    }
    return *found;
  }

  [[noreturn]] void fail(Fault::Kind kind, std::string_view what) const {
    raise(kind, warp_, op_, lane_, what);
  }

 private:
  const Warp& warp_;
  const Op* op_;
  const Slot* slots_;
  unsigned lane_;
};

}  // namespace softwarp::engine
