#include "sim/engine/fault.h"

#include "sim/engine/grid/cluster.h"
#include "sim/memory/protection.h"
#include "support/text.h"

namespace softwarp::engine {
namespace {

std::string describe_global(const Launch& launch, uint64_t address) {
  const memory::AddressSpace& memory = *launch.memory;
  constexpr uint64_t kNearNull = 1 << 20;
  if (address < kNearNull) return text("{:#x}, through a null pointer", address);
  if (const auto obstacle = memory::explain_protection(memory, address, launch.ordinal))
    return text("{:#x}, which {}", address, *obstacle);
  if (!memory.is_reserved(address)) {
    return text("{:#x}, which is not device memory (a host pointer, or a wild one?)", address);
  }
  const auto below = memory.find_at_or_below(address);
  if (!below || below->contains(address, 1) || !memory.is_reserved(below->address)) {
    return text("{:#x}, which is not allocated", address);
  }
  return text("{:#x}, which is not allocated: it is {} bytes past the end of the {} bytes at {:#x}", address,
              address - below->address - below->size, below->size, below->address);
}

std::string describe_bytes(const Warp& warp, ir::Space space, uint64_t address) {
  const Launch& launch = warp.block().launch();
  const auto offset = static_cast<int64_t>(address);
  switch (space) {
    case ir::Space::Shared:
      if (const uint64_t tag = address >> kSharedOffsetBits;
          tag != 0 && tag < 256 && launch.has_explicit_cluster) {
        return text("offset {} of the {} bytes of shared memory of rank {}, in a cluster of {}",
                    static_cast<int64_t>(shared_offset_of(address)) - launch.kernel().reserved_shared_size,
                    launch.resources().shared_bytes, tag - 1, launch.cluster.count());
      }
      return text("offset {} of the block's {} bytes of shared memory",
                  offset - launch.kernel().reserved_shared_size, launch.resources().shared_bytes);
    case ir::Space::Local:
    case ir::Space::CallParam:
      return text("offset {} of the thread's {} bytes of local memory", offset, warp.local_size());
    case ir::Space::KernelParam:
      return text("offset {} of the {} read-only bytes of parameters", offset, launch.parameters.size());
    default: return describe_global(launch, address);
  }
}

std::string describe_word(const Launch& launch, ir::Space space, uint64_t address) {
  if (space == ir::Space::Shared) {
    return text("shared word {}, but the block has {}", static_cast<int64_t>(address) / 4,
                launch.resources().shared_bytes / 4);
  }
  return text("word {}, which is outside global memory",
              static_cast<int64_t>(address - launch.flat_memory) / 4);
}

}  // namespace

void raise(Fault::Kind kind, const Warp& warp, const Op* op, unsigned lane, std::string_view what) {
  const Block& block = warp.block();
  if (Observer* observer = block.observer()) observer->on_fault(warp, *op, lane, kind, what);
  const ir::Kernel& kernel = block.launch().kernel();
  const ir::SourceLocation& location = op->instruction->location;
  std::string who = text("block {}, thread {}", describe(block.index()), describe(warp.thread_index(lane)));
  if (kernel.word_addressed) who = text("thread {} ({})", warp.global_thread_index(lane), who);
  std::string message =
      text("{}: {}; in kernel {}, {}", ir::describe(kernel, location), what, demangle(kernel.name), who);
  if (location.source_line == 0) message += " (nvcc -lineinfo gives source lines)";
  throw Fault(kind, message);
}

void raise_bad_access(const Warp& warp, const Op* op, unsigned lane, uint64_t address) {
  const ir::Instruction& access = *op->instruction;
  const unsigned size = ir::size_of(access.type) * access.vector;
  std::string_view verb = "atomic";
  if (ir::is_load(access.opcode)) verb = "read";
  if (ir::is_store(access.opcode)) verb = "write";

  raise_bad_access(warp, op, lane, {address, access.space, size, size, verb});
}

void raise_bad_access(const Warp& warp, const Op* op, unsigned lane, BadAccess access) {
  const Launch& launch = warp.block().launch();
  auto [address, space, size, alignment, verb] = access;
  if (address % alignment != 0) {
    raise(Fault::Kind::MisalignedAddress, warp, op, lane,
          text("misaligned {} of {} bytes at {:#x}", verb, size, address));
  }
  if (space == ir::Space::Generic) {
    space = ir::space_of(address);
    address -= ir::window_of(space);
  }
  raise(Fault::Kind::IllegalAddress, warp, op, lane,
        launch.kernel().word_addressed
            ? text("illegal {} of {}", verb, describe_word(launch, space, address))
            : text("illegal {} of {} bytes at {}", verb, size, describe_bytes(warp, space, address)));
}

}  // namespace softwarp::engine
