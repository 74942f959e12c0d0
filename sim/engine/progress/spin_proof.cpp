#include "sim/engine/progress/spin_proof.h"

#include <ranges>
#include <set>

#include "sim/engine/events/traffic.h"
#include "sim/engine/interpreter/memory/addresses.h"

namespace softwarp::engine {
namespace {

std::string state_of(const Warp& warp) {
  std::string state;
  const auto add = [&](const void* bytes, size_t size) {
    state.append(static_cast<const char*>(bytes), size);
  };
  for (const Path& path : warp.all_paths()) {
    for (const uint32_t field :
         {path.op->number, path.lanes, static_cast<uint32_t>(path.state), warp.last_spinning()})
      add(&field, sizeof field);
    for (const Frame* frame = path.frame; frame; frame = frame->caller) {
      add(frame->registers.data(), frame->routine->registers.size);
      if (frame->call) add(&frame->call->number, sizeof frame->call->number);
    }
    std::string local(path.frame->local_end, '\0');
    for (const unsigned lane : SetBits(path.lanes)) {
      warp.local_memory().read(lane, 0, local.data(), local.size());
      state += local;
    }
  }
  return state;
}

class SpinProver {
 public:
  explicit SpinProver(Warp& warp) : warp_(warp) {}

  Spin run() {
    constexpr int kMostSteps = 1 << 16;
    constexpr size_t kMostStates = 40;
    std::set<std::string> states;
    for (int step = 0; step < kMostSteps && states.size() < kMostStates; ++step) {
      const Op* op = warp_.next_op();
      if (!op) break;
      const LaneMask lanes = guarded_lanes(warp_, *op, warp_.active());
      if (lanes != 0 && !is_idle(*op, lanes)) break;
      const std::string before = watched_bytes();
      int64_t budget = 1;
      const std::optional<Warp::Status> status = warp_.take_turn(budget);
      if (watched_bytes() != before) break;
      watched_.clear();
      if (status == Warp::Status::Yielded && !states.insert(state_of(warp_)).second) return result_;
    }
    return Spin::Unproved;
  }

 private:
  // False if it may have an effect beyond the warp's own state and the bytes that are then watched.
  bool is_idle(const Op& op, LaneMask lanes) {
    const ir::Instruction& instruction = *op.instruction;
    const Opcode opcode = instruction.opcode;
    if (ir::is_simple_access(opcode)) return watch(op, lanes);
    if (opcode == Opcode::Call) {
      return std::ranges::all_of(std::views::iota(0U, kLanes), [&](unsigned lane) {
        const Routine* callee =
            warp_.block().launch().program->routine_at(source_value<uint64_t>(warp_, &op, 0, lane));
        return (lanes & kLaneBits[lane]) == 0 || (callee && !callee->ops.empty());
      });
    }
    if (ir::is_arithmetic(opcode)) return !instruction.reads_clock();
    return has(opcode, ir::Trait::MemberMask | ir::Trait::Fence) ||
           is_one_of(opcode, {Opcode::Branch, Opcode::BranchIndexed, Opcode::Return, Opcode::Nanosleep,
                              Opcode::Nop, Opcode::GridDependency, Opcode::MbarrierTest});
  }

  bool watch(const Op& op, LaneMask lanes) {
    const unsigned size = ir::size_of(op.instruction->type) * op.instruction->vector;
    for (const unsigned lane : SetBits(lanes)) {
      const uint64_t address = generic_address(warp_, &op, 0, lane);
      const ir::Space space = ir::space_of(address);
      if (space == ir::Space::Local || space == ir::Space::KernelParam) continue;
      if (space == ir::Space::Global) result_ = Spin::UntilGlobalChanges;
      const std::byte* bytes = GenericSpace<false>::find(warp_, address, size, lane);
      // Registered memory may be shared with another process.
      if (!bytes || (space == ir::Space::Global && !warp_.global_memory().is_reserved(address))) return false;
      watched_.emplace_back(reinterpret_cast<const char*>(bytes), size);
    }
    return true;
  }

  std::string watched_bytes() const {
    std::string all;
    for (const std::string_view bytes : watched_) all += bytes;
    return all;
  }

  Warp& warp_;
  Spin result_ = Spin::Forever;
  std::vector<std::string_view> watched_;
};

}  // namespace

Spin prove_spin(Cluster& cluster) {
  Spin result = cluster.finished() ? Spin::Unproved : Spin::Forever;
  for (size_t rank = 0; rank < cluster.size(); ++rank) {
    Block& block = cluster.block(rank);
    if (block.finished()) continue;
    if (block.observer()) block.observer()->on_resume();
    for (Warp& warp : block.warps()) {
      if (result == Spin::Unproved || !warp.can_run()) continue;
      result = std::min(result, block.is_interpreted(warp) ? SpinProver(warp).run() : Spin::Unproved);
    }
  }
  return result;
}

}  // namespace softwarp::engine
