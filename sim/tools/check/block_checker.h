// The checker's observer: hands each event of a block to the parts that it concerns.
#pragma once

#include "sim/tools/check/convergence.h"
#include "sim/tools/check/memory/memory_checker.h"

namespace softwarp::check {

class BlockChecker final : public engine::Observer {
 public:
  explicit BlockChecker(LaunchState& launch)
      : Observer(true), block_{launch}, memory_(block_), convergence_(launch) {}

  void on_start(engine::Block& block) override;
  void on_instruction(const engine::Warp& warp, const engine::Op& op, LaneMask active) override;
  void on_fault(const engine::Warp& warp, const engine::Op& op, unsigned lane, engine::Fault::Kind kind,
                std::string_view cause) override;
  void on_arrival(const engine::Warp& warp, const engine::Arrival& arrival) override {
    block_.order.arrive(warp, arrival);
  }
  void on_release(uint32_t barrier, std::span<engine::Warp* const> waiting) override;
  void on_meeting(const engine::Warp& warp, const engine::Op& op, LaneMask lanes) override;
  void on_phase(const void* barrier) override { block_.order.complete_phase(barrier); }
  void on_wait_over(const engine::Warp& warp, const engine::Op& op, LaneMask lanes) override;
  void on_value_passed(const engine::Warp& warp, LaneMask lanes, uint32_t from, uint32_t to,
                       uint32_t bytes) override;

 private:
  Order& order_of(const engine::Block& block) const { return block_.launch.blocks.at(&block)->order; }
  void follow_values(const engine::Warp& warp, const engine::Op& op, LaneMask active);
  void require_defined(const engine::Warp& warp, const engine::Op& op, engine::Slot slot, LaneMask lanes,
                       std::string_view use);
  void follow_collective(const engine::Warp& warp, const engine::Path& path, LaneMask members);
  void check_effect(const engine::Warp& warp, const engine::Op& op, LaneMask lanes);
  void check_by_opcode(const engine::Warp& warp, const engine::Op& op, LaneMask lanes);
  void use_mbarriers(const engine::Warp& warp, const engine::Op& op, LaneMask lanes);
  void copy_in_bulk(const engine::Warp& warp, const engine::Op& op, unsigned lane);
  void arrive_in_cluster(const engine::Warp& warp, LaneMask lanes);

  BlockState block_;
  MemoryChecker memory_;
  Convergence convergence_;
};

}  // namespace softwarp::check
