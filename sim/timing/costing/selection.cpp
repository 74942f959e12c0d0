#include "sim/timing/costing/selection.h"

#include <algorithm>
#include <set>

#include "sim/engine/events/traffic.h"
#include "sim/ir/operands/bulk.h"
#include "sim/timing/costing/expansion.h"
#include "sim/timing/costing/guards.h"
#include "support/bits.h"

namespace softwarp::timing {
namespace {

using ir::Modifier;
using ir::Opcode;

class Selector {
 public:
  Selector(const ir::Function& function, uint32_t index, const Folding& folding,
           const device::Profile& device)
      : function_(function),
        instruction_(function.code[index]),
        index_(index),
        folding_(folding),
        device_(device) {}

  std::vector<Step> run() const {
    if (instruction_.opcode == Opcode::ReadSpecial) return {special_register()};
    const ir::Unit unit = ir::unit_of(instruction_.opcode);
    if (unit == ir::Unit::Tensor) return {product()};
    if (unit == ir::Unit::Memory) return {memory()};
    if (unit == ir::Unit::Sync) return {synchronization()};
    if (unit == ir::Unit::Control) return {control()};
    std::vector<Step> steps;
    for (const device::Alu alu :
         expansion_of(instruction_, folding_.instructions[index_].absorbs_product, device_.generation()))
      steps.push_back(arithmetic(alu));
    if (instruction_.opcode == Opcode::Fma)
      steps[0].issue = static_cast<int32_t>(
          std::max<int64_t>(kCycle, cycles(register_operands()) / device_.register_ports));
    return steps;
  }

 private:
  static int32_t cycles(int64_t count) { return static_cast<int32_t>(count * kCycle); }
  static Step plain() { return {.issue = kCycle}; }

  Step in_pipe(Pipe pipe, int64_t lanes_per_sm, int64_t latency) const {
    const auto hold =
        static_cast<int32_t>(divide_up(kCycle * device_.warp_size * device_.schedulers, lanes_per_sm));
    return {.issue = kCycle, .hold = hold, .latency = cycles(latency), .pipe = pipe};
  }

  Step arithmetic(device::Alu alu) const {
    switch (alu) {
      case device::Alu::Fp32: return in_pipe(Pipe::Fp32, device_.cores, device_.alu_latency);
      case device::Alu::Fp64: return in_pipe(Pipe::Fp64, device_.fp64_cores, device_.fp64_latency);
      case device::Alu::Special:
        return in_pipe(Pipe::Special, device_.special_cores, device_.special_latency);
      case device::Alu::Integer: break;
    }
    return in_pipe(Pipe::Integer, device_.int_cores, device_.alu_latency);
  }

  int64_t register_operands() const {
    std::set<uint32_t> registers;
    for (const ir::Operand& source : instruction_.sources) {
      if (source.is(ir::Operand::Kind::Register) && !folding_.is_constant[source.index])
        registers.insert(source.index);
    }
    return std::ssize(registers);
  }

  Step special_register() const {
    Step step = plain();
    step.latency = cycles(instruction_.reads_clock() ? device_.alu_latency : device_.shared_latency);
    return step;
  }

  // The latency is only the guess that orders the steps.
  Step queued(Service service, int64_t latency) const {
    return {.issue = kCycle,
            .hold = cycles(device_.generation().memory_unit.address_cycles),
            .latency = cycles(latency),
            .pipe = Pipe::Memory,
            .service = service};
  }

  // The rates are for 16-bit elements, and go with their width.
  Step product() const {
    const ir::MatrixForm& form = instruction_.matrix;
    int64_t rate = form.d == ir::Element::F32 ? device_.tensor_rate_fp32 : device_.tensor_rate;
    rate = form.a == ir::Element::F64 ? device_.tensor_rate_fp64 : rate * 16 / ir::bits_of(form.a);
    const int64_t percent = form.is_warpgroup() ? 100 : device_.mma_percent;
    const auto busy = static_cast<int32_t>(
        divide_up<int64_t>(static_cast<int64_t>(form.multiply_adds()) * 100 * kCycle * device_.schedulers,
                           std::max<int64_t>(rate * percent, 1)));
    if (form.is_warpgroup()) return {.issue = kCycle, .background = busy, .service = Service::Product};
    return {.issue = kCycle,
            .hold = busy,
            .latency = busy + cycles(device_.tensor_latency),
            .pipe = Pipe::Tensor};
  }

  Group group() const {
    if (instruction_.opcode == Opcode::WgmmaCommit || instruction_.opcode == Opcode::WgmmaWait)
      return Group::Products;
    if (instruction_.has(Modifier::Read)) return Group::BulkReads;
    return instruction_.has(Modifier::Bulk) ? Group::BulkCopies : Group::Copies;
  }

  Step wait_for_groups() const {
    const auto pending =
        static_cast<uint16_t>(std::min<uint64_t>(instruction_.sources[0].value, kAllGroups - 1));
    return {.issue = kCycle,
            .access = instruction_.has(Modifier::WaitAll) ? kAllGroups : pending,
            .service = Service::WaitForGroups,
            .group = group(),
            .pause_reason = group() == Group::Products ? Stall::MathPipe : Stall::LongScoreboard};
  }

  Step memory() const {
    const Opcode opcode = instruction_.opcode;
    if (has(opcode, ir::Trait::Fence)) {
      return {
          .issue = kCycle,
          .latency = cycles(instruction_.has(Modifier::Cta) ? device_.shared_latency : device_.l2_latency),
          .service = Service::Fence,
          .pause_reason = Stall::Fence};
    }
    if (has(opcode, ir::Trait::Texture)) return queued(Service::Texture, device_.texture_latency);
    if (opcode == Opcode::CopyAsync) return queued(Service::Copy, 0);
    if (ir::is_bulk_copy(opcode)) {
      Step step = queued(Service::Bulk, 0);
      if (opcode == Opcode::BulkStore) step.group = Group::BulkCopies;
      return step;
    }
    if (!reaches_memory(instruction_) && !ir::is_compound_access(instruction_.opcode)) return plain();
    const bool is_near = instruction_.space == ir::Space::Shared || instruction_.space == ir::Space::Const;
    return queued(Service::Access, is_near ? device_.shared_latency : device_.l2_latency);
  }

  Step synchronization() const {
    switch (instruction_.opcode) {
      case Opcode::Barrier:
      case Opcode::BarrierReduce:
        return {.issue = kCycle, .pause = cycles(device_.barrier_latency), .pause_reason = Stall::Barrier};
      case Opcode::Shfl:
      case Opcode::Match:
      case Opcode::Redux: return queued(Service::Shuffle, device_.shared_latency);
      case Opcode::CopyCommit:
      case Opcode::WgmmaCommit: return {.issue = kCycle, .service = Service::Commit, .group = group()};
      case Opcode::CopyWait:
      case Opcode::WgmmaWait: return wait_for_groups();
      case Opcode::CopyArrive: return queued(Service::ArriveAfterCopies, 0);
      case Opcode::MbarrierArrive:
      case Opcode::MbarrierTransact:
      case Opcode::ClusterArrive: return queued(Service::Arrive, 0);
      case Opcode::MbarrierTest:
      case Opcode::ClusterWait: {
        Step step = queued(Service::WaitForPhase, 0);
        step.pause_reason = Stall::Barrier;
        return step;
      }
      default: break;
    }
    return arithmetic(device::Alu::Integer);
  }

  Step control() const {
    if (instruction_.opcode == Opcode::Nanosleep)
      return {.issue = kCycle, .service = Service::Sleep, .pause_reason = Stall::Sleep};
    if (becomes_guard(function_, index_, device_.generation().compiler)) return {};
    return {.issue = kCycle, .pause = cycles(device_.branch_latency), .pause_reason = Stall::Branch};
  }

  const ir::Function& function_;
  const ir::Instruction& instruction_;
  uint32_t index_;
  const Folding& folding_;
  const device::Profile& device_;
};

}  // namespace

std::vector<Step> select_steps(const ir::Function& function, uint32_t index, const Folding& folding,
                               const device::Profile& device) {
  return Selector(function, index, folding, device).run();
}

}  // namespace softwarp::timing
