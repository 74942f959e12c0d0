// The memory in which a Block's warps run one compiled function, and the services that the code calls.
#pragma once

#include <exception>

#include "sim/engine/jit/run/code.h"

namespace softwarp::jit {

class Workspace {
 public:
  Workspace(const Code& code, engine::Block& block);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  const Code& code() const { return code_; }
  CompiledWarp& state(size_t warp) const {
    return *reinterpret_cast<CompiledWarp*>(warps_.data() + (warp * code_.plan.state_size));
  }
  void begin_block() const;
  void revoke_waivers() const {
    if (std::exchange(may_have_waivers_, false))
      std::fill_n(waivers(), code_.plan.sites.size(), engine::Waiver{});
  }
  // As at the start of a kernel, but without touching the interpreter's warps.
  void start_warps() const;
  // The same, for warps that have run their last block here from start to end.
  void restart_warps() const;
  // For lanes at the start of the function, or anywhere in it with their registers still to come.
  void start(CompiledWarp& state, const engine::Warp& warp, LaneMask lanes) const;
  // As a CompiledFunction. Throws what a handler threw.
  Stop run(CompiledWarp& first, CompiledWarp& last, int32_t& fuel, bool passes_barriers = false) const {
    CompiledBlock& own = shared();
    own.first_warp = passes_barriers ? &state(0) : nullptr;
    own.last_warp = &last;
    own.fuel = fuel;
    const auto stop = static_cast<Stop>(code_.function.load()(&own, &first));
    fuel = own.fuel;
    if (stop == Stop::Fault) [[unlikely]] {
      std::rethrow_exception(thrown_);
    }
    return stop;
  }
  CompiledBlock& shared() const { return *reinterpret_cast<CompiledBlock*>(block_state_.data()); }

 private:
  // Addresses that are all valid, and that the host finds at one distance.
  struct Region {
    uint64_t begin = 0, size = 0;
    uint64_t to_host = 0;
    int64_t margin = 0;  // that the host may read on both sides
  };

  std::byte* scratch() const { return block_state_.data() + sizeof(CompiledBlock); }
  SiteRange& range_of(uint32_t site) const {
    return reinterpret_cast<SiteRange*>(scratch() + code_.plan.scratch_size)[site];
  }

  engine::Waiver* waivers() const {
    return reinterpret_cast<engine::Waiver*>(&range_of(code_.plan.sites.size()));
  }

  bool run_handler(const CompiledWarp& state, uint32_t instruction, LaneMask lanes) noexcept;
  Verdict observe(const CompiledWarp& state, uint32_t instruction, LaneMask lanes) noexcept;
  bool raise_access(const CompiledWarp& state, uint32_t instruction, LaneMask lanes);
  bool raise_instruction(const CompiledWarp& state, uint32_t instruction, LaneMask lanes);
  void update(uint32_t instruction, std::byte* base, LaneMask lanes) const;
  bool locate(uint32_t site, LaneMask lanes);
  Region region_around(const AccessSite& site, uint64_t address);
  void renew_range(uint32_t site, const Region& region);

  const Code& code_;
  engine::Block& block_;
  engine::RowBuffer block_state_, warps_;
  std::array<Region, 2> last_global_;  // for reading and for writing
  std::exception_ptr thrown_;
  mutable bool may_have_waivers_ = false;
  engine::AccessEvent event_;  // whose rows are the scratch rows
};

}  // namespace softwarp::jit
