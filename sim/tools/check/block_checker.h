// The checker's observer: hands each event of a block to the parts that it concerns.
#pragma once

#include "sim/tools/check/convergence.h"
#include "sim/tools/check/memory/memory_checker.h"

namespace softwarp::check {

class BlockChecker final : public exec::Observer {
 public:
  explicit BlockChecker(LaunchState& launch)
      : Observer(true), block_{launch}, memory_(block_), convergence_(launch) {}

  void on_start(exec::Block& block) override;
  void on_instruction(const exec::Warp& warp, const exec::Op& op, LaneMask active) override;
  void on_fault(const exec::Warp& warp, const exec::Op& op, unsigned lane, exec::Fault::Kind kind,
                std::string_view cause) override;
  void on_arrival(const exec::Warp& warp, const exec::Arrival& arrival) override {
    block_.order.arrive(warp, arrival);
  }
  void on_release(uint32_t barrier, std::span<exec::Warp* const> waiting) override;
  void on_meeting(const exec::Warp& warp, const exec::Op& op, LaneMask lanes) override;
  void on_phase(const void* barrier) override { block_.order.complete_phase(barrier); }
  void on_wait_over(const exec::Warp& warp, const exec::Op& op, LaneMask lanes) override;
  void on_value_passed(const exec::Warp& warp, LaneMask lanes, uint32_t from, uint32_t to,
                       uint32_t bytes) override;

 private:
  Order& order_of(const exec::Block& block) const { return block_.launch.blocks.at(&block)->order; }
  void follow_values(const exec::Warp& warp, const exec::Op& op, LaneMask active);
  void require_defined(const exec::Warp& warp, const exec::Op& op, exec::Slot slot, LaneMask lanes,
                       std::string_view use);
  void follow_collective(const exec::Warp& warp, const exec::Path& path, LaneMask members);
  void check_effect(const exec::Warp& warp, const exec::Op& op, LaneMask lanes);
  void use_mbarriers(const exec::Warp& warp, const exec::Op& op, LaneMask lanes);
  void copy_in_bulk(const exec::Warp& warp, const exec::Op& op, unsigned lane);
  void arrive_in_cluster(const exec::Warp& warp, LaneMask lanes);

  BlockState block_;
  MemoryChecker memory_;
  Convergence convergence_;
};

}  // namespace softwarp::check
