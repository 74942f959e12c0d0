// What the checker's parts share.
#pragma once

#include "sim/device/access_cost.h"
#include "sim/tools/check/memory/undefined.h"
#include "sim/tools/check/races/shadow_memory.h"
#include "sim/tools/check/races/vectors.h"
#include "sim/tools/check/reporter.h"
#include "sim/tools/check/sites.h"

namespace softwarp::check {

struct BlockState;

struct LaunchState {
  const engine::Launch& launch;
  const Sites& sites;
  Allocations& allocations;
  ShadowPool& pool;
  Reporter reporter;
  SimdLevel simd;

  RecordFormat format{launch, sites.size(), sites.has_agents()};
  ShadowMemory global{pool};
  std::unordered_map<const engine::Block*, BlockState*> blocks = {};
  const engine::Op* last_bad_access = nullptr;  // if that now faults, it has been reported
  bool has_faulted = false, has_run_out_of_clocks = false;
};

struct BlockState {
  LaunchState& launch;

  Order order{launch.format};
  ShadowMemory shared{launch.pool};
  WrittenBytes written = {};                    // of its shared memory
  std::vector<UndefinedValues> undefined = {};  // by warp
};

// What one instruction does to memory in one step.
struct Access {
  using Kind = device::WarpAccess::Kind;
  static constexpr unsigned kLargest = 16;
  using Value = std::array<std::byte, kLargest>;

  Access(const engine::Warp& in, const Site& at, Kind how, unsigned bytes, LaneMask which)
      : warp(in), site(at), kind(how), size(bytes), lanes(which) {}

  const engine::Op& op() const { return *site.op; }
  unsigned thread_of(unsigned lane) const { return only_thread.value_or(lane); }
  Actor actor(unsigned lane) const { return Actor::in(warp, thread_of(lane)); }
  std::string verb() const { return describe_access(*op().instruction, kind != Kind::Load); }

  const engine::Warp& warp;
  const Site& site;
  Kind kind;
  unsigned size;  // in each lane
  LaneMask lanes;
  std::array<uint64_t, kLanes> addresses;     // generic ones
  std::optional<unsigned> only_thread;        // for a bulk copy, whose "lanes" are its chunks
  std::function<Value(unsigned lane)> value;  // that it writes, if that is known
};

}  // namespace softwarp::check
