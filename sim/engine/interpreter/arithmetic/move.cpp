// Moves, special registers and address spaces: PTX ISA 9.7.9 and chapter 10.
#include "sim/engine/grid/cluster.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/engine/interpreter/handlers.h"

namespace softwarp::exec {
namespace {

using ir::Instruction;
using ir::Special;

const Op* move_predicate(const Op* op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op->slots[0], lanes, *warp.source<LaneMask>(op->slots[1]));
  return op + 1;
}

template <class Whole, class Part>
Handler select_pack(SimdLevel simd) {
  constexpr unsigned kShift = kBitsOf<Part>;
  if constexpr (sizeof(Whole) == 2 * sizeof(Part)) {
    return vectorized(simd, [](Part x, Part y) -> Whole { return Whole{x} | Whole{y} << kShift; });
  } else {
    return vectorized(simd, [](Part x, Part y, Part z, Part w) -> Whole {
      return Whole{x} | Whole{y} << kShift | Whole{z} << (2 * kShift) | Whole{w} << (3 * kShift);
    });
  }
}

Handler select_pack(const Instruction& pack, SimdLevel simd) {
  const bool pair = pack.sources.size() == 2;
  if (pack.type == Type::B64)
    return pair ? select_pack<uint64_t, uint32_t>(simd) : select_pack<uint64_t, uint16_t>(simd);
  if (pack.type == Type::B32)
    return pair ? select_pack<uint32_t, uint16_t>(simd) : select_pack<uint32_t, uint8_t>(simd);
  return select_pack<uint16_t, uint8_t>(simd);
}

// The parts are narrower than the whole, so none of them is the source's register.
template <class Whole>
struct Unpack {
  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    const unsigned parts = op->instruction->dests.size();
    const unsigned width = 8 * ir::size_of(op->instruction->type) / parts;
    const Source<Whole> whole(warp, op->slots[parts]);
    for (unsigned part = 0; part < parts; ++part) {
      write_row(warp, op->slots[part], lanes,
                [=](unsigned lane) { return static_cast<uint32_t>(whole[lane] >> (part * width)); });
    }
    return op + 1;
  }
};

uint64_t cluster_special(Special special, const Block& block) {
  const Launch& launch = block.launch();
  const ir::Dim3 size = launch.cluster;
  if (special == Special::ClusterCtaRank) return block.rank();
  if (special == Special::ClusterNctaRank) return size.count();
  // In the order of the enum.
  const std::array<ir::Dim3, 4> vectors = {
      {{block.index().x / size.x, block.index().y / size.y, block.index().z / size.z},
       launch.cluster_grid(),
       size.at(block.rank()),
       size}};
  const int index = static_cast<int>(special) - static_cast<int>(Special::ClusterIdX);
  const ir::Dim3 vector = vectors[index / 3];
  return std::array{vector.x, vector.y, vector.z}[index % 3];
}

const Op* read_whether_cluster_is_explicit(const Op* op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op->slots[0], lanes, warp.block().launch().has_explicit_cluster ? kAllLanes : 0);
  return op + 1;
}

// The special registers that are the same in every lane.
[[gnu::noinline]] uint64_t uniform_special(Special special, const Warp& warp) {
  const Block& block = warp.block();
  const Launch& launch = block.launch();
  switch (special) {
    case Special::NtidX: return launch.block.x;
    case Special::NtidY: return launch.block.y;
    case Special::NtidZ: return launch.block.z;
    case Special::CtaidX: return block.index().x;
    case Special::CtaidY: return block.index().y;
    case Special::CtaidZ: return block.index().z;
    case Special::NctaidX: return launch.grid.x;
    case Special::NctaidY: return launch.grid.y;
    case Special::NctaidZ: return launch.grid.z;
    case Special::WarpId: return warp.index();
    case Special::WarpsPerSm: return launch.device->warps_per_sm;
    case Special::SmId: return block.sm();
    case Special::SmCount: return launch.device->sms;
    case Special::GridId: return launch.id;
    case Special::Clock: return block.cycles();
    case Special::ClockHigh: return block.cycles() >> 32;
    case Special::GlobalTimer: return block.nanoseconds();
    case Special::GlobalTimerHigh: return block.nanoseconds() >> 32;
    case Special::DynamicSharedSize: return launch.dynamic_shared_size;
    case Special::TotalSharedSize:
      return round_up(launch.resources().shared_bytes, launch.device->shared_unit);
    case Special::GridWorkspaceHigh: return launch.grid_workspace >> 32;
    case Special::GridWorkspaceLow: return launch.grid_workspace & low_bits(32);
    case Special::FlatMemoryBase: return launch.flat_memory;
    case Special::FrameBase: return warp.frame().local_begin;
    default: return cluster_special(special, block);
  }
}

template <class T>
struct ReadSpecial {
  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    const auto special = static_cast<Special>(op->instruction->sources[0].index);
    const auto write = [&](auto value) {
      write_row(warp, op->slots[0], lanes, [=](unsigned lane) { return static_cast<T>(value(lane)); });
    };
    switch (special) {
      case Special::TidX:
      case Special::TidY:
      case Special::TidZ:
        write([indices = warp.thread_indices(static_cast<unsigned>(special))](unsigned lane) {
          return indices[lane];
        });
        break;
      case Special::LaneId: write([](unsigned lane) { return lane; }); break;
      case Special::GlobalThreadIndex:
        write([first = warp.global_thread_index(0)](unsigned lane) { return first + lane; });
        break;
      case Special::LaneMaskEq: write([](unsigned lane) { return kLaneBits[lane]; }); break;
      case Special::LaneMaskLe: write([](unsigned lane) { return (2 * kLaneBits[lane]) - 1; }); break;
      case Special::LaneMaskLt: write([](unsigned lane) { return kLaneBits[lane] - 1; }); break;
      case Special::LaneMaskGe: write([](unsigned lane) { return ~(kLaneBits[lane] - 1); }); break;
      case Special::LaneMaskGt: write([](unsigned lane) { return ~((2 * kLaneBits[lane]) - 1); }); break;
      default: write([value = uniform_special(special, warp)](unsigned) { return value; });
    }
    return op + 1;
  }
};

struct ActiveMask {
  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    write_row(warp, op->slots[0], lanes, [=](unsigned) { return lanes; });
    return op + 1;
  }
};

// Constants are kept among the global variables, and the parameter window lies inside the global one.
const Op* test_space(const Op* op, Warp& warp, LaneMask lanes) {
  const ir::Space wanted = op->instruction->space;
  const Source<uint64_t> addresses(warp, op->slots[1]);
  for (const unsigned lane : SetBits(lanes)) {
    ir::Space actual = ir::space_of(addresses[lane]);
    if (actual == ir::Space::Global && (wanted == ir::Space::Global || wanted == ir::Space::Const) &&
        warp.global_memory().is_constant(addresses[lane]))
      actual = ir::Space::Const;
    Block& own = warp.block();
    if (actual == ir::Space::Shared && !op->instruction->has(Modifier::ClusterWindow) &&
        own.cluster().owner_of(addresses[lane] % ir::kWindowSize, own) != &own)
      actual = ir::Space::Generic;
    write_lane(warp, op->slots[0], lane,
               actual == wanted || (actual == ir::Space::KernelParam && wanted == ir::Space::Global));
  }
  return op + 1;
}

}  // namespace

Handler select_move(const Instruction& instruction, SimdLevel simd) {
  const Type type = instruction.type;
  switch (instruction.opcode) {
    case Opcode::Mov:
      if (type == Type::Pred) return move_predicate;
      return with_raw_bits(type, [&]<class T>() { return vectorized(simd, [](T a) { return a; }); });
    case Opcode::Pack: return select_pack(instruction, simd);
    case Opcode::Unpack: return with_raw_bits(type, [&]<class T>() { return compiled_for<Unpack<T>>(simd); });
    case Opcode::ReadSpecial:
      if (type == Type::Pred) return read_whether_cluster_is_explicit;
      return with_raw_bits(type, [&]<class T>() { return compiled_for<ReadSpecial<T>>(simd); });
    case Opcode::Activemask: return compiled_for<ActiveMask>(simd);
    case Opcode::Isspacep: return test_space;
    default: return nullptr;
  }
}

}  // namespace softwarp::exec
