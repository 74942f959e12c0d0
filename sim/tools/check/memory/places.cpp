#include "sim/tools/check/memory/places.h"

#include "sim/engine/grid/cluster.h"
#include "support/text.h"

namespace softwarp::check {
namespace {

// Of one lane.
class PlaceFinder {
 public:
  PlaceFinder(BlockState& block, const Access& access, unsigned lane, Storage& storage)
      : place_(storage),
        block_(block),
        launch_(block.launch),
        access_(access),
        lane_(lane),
        address_(access.addresses[lane]) {}

  bool find() const {
    if ((address_ & (std::bit_ceil(access_.size) - 1)) != 0) {
      return complain(Defect::Kind::Misaligned, [&](Defect& defect) {
        attach_memory(launch_, defect, address_);
        return text("which is not a multiple of {}", std::bit_ceil(access_.size));
      });
    }
    switch (ir::space_of(address_)) {
      case ir::Space::Shared: return in_shared();
      case ir::Space::Local: return in_local();
      case ir::Space::KernelParam:
        return found({ir::Space::KernelParam, {ir::kParamWindow, ir::kParamWindow + ir::kWindowSize}});
      default: return in_global();
    }
  }

 private:
  bool found(const Storage& storage) const {
    place_ = storage;
    return true;
  }
  bool is_within(memory::Range bounds) const {
    return address_ >= bounds.begin && address_ + access_.size <= bounds.end;
  }

  template <class Explain>
  [[gnu::noinline, gnu::cold]] bool complain(Defect::Kind kind, Explain explain) const {
    Reporter& reporter = launch_.reporter;
    launch_.last_bad_access = &access_.op();
    reporter.add(kind, access_.op(), nullptr, [&](Defect& defect) {
      defect.events = {reporter.event(access_.op(), access_.actor(lane_), access_.verb())};
      defect.message = text("{} of {} at {}, {}", access_.verb(), reporter.amount(access_.size),
                            reporter.describe_address(address_), explain(defect));
    });
    return false;
  }

  // Offsets may have wrapped around, so they are taken as signed.
  std::string distance(int64_t at, memory::Range bounds, std::string_view whose) const {
    const Reporter& reporter = launch_.reporter;
    const int64_t before = static_cast<int64_t>(bounds.begin) - at;
    const int64_t after = at - static_cast<int64_t>(bounds.end);
    if (before > 0) return text("{} before the start of {}", reporter.amount(before), whose);
    if (after < 0)
      return text("which runs {} over the end of {}", reporter.amount(after + access_.size), whose);
    return text("{} past the end of {}", after == 0 ? "just" : reporter.amount(after), whose);
  }

  bool in_global() const {
    launch_.allocations.catch_up();
    TrackedAllocation* region = launch_.allocations.nearest(address_);
    if (!region) {
      constexpr uint64_t kNearNull = 1 << 20;
      return complain(Defect::Kind::OutOfBounds, [&](Defect&) {
        return address_ < kNearNull ? "through a null pointer"
                                    : "which is in no allocation (a host pointer, or a wild one?)";
      });
    }
    const memory::Range bounds{region->allocation.address,
                               region->allocation.address + region->allocation.size};
    if (!is_within(bounds) || region->freed_by) {
      return complain(is_within(bounds) ? Defect::Kind::UseAfterFree : Defect::Kind::OutOfBounds,
                      [&](Defect& defect) {
                        launch_.reporter.attach(defect, *region);
                        if (is_within(bounds)) return std::string("which has been freed");
                        return distance(static_cast<int64_t>(address_), bounds,
                                        region->allocation.name.empty() ? "an allocation" : "a variable");
                      });
    }
    // The heap may hand out an address twice in one launch.
    if (!std::exchange(region->is_touched, true) && region->source == memory::Watcher::Source::Heap)
      launch_.global.forget(bounds.begin / 4, divide_up(bounds.end, 4));
    return found({ir::Space::Global, bounds, &region->written, &launch_.global, region->base(), 0});
  }

  // Cooperative groups use the part that is reserved for the system, which no variable names.
  bool in_shared() const {
    engine::Block& own = access_.warp.block();
    const engine::Block* owner = own.cluster().owner_of(address_ % ir::kWindowSize, own);
    const ir::SharedVariable* variable = access_.site.variable;
    const memory::Range offsets = shared_bounds(launch_.launch, variable);
    const uint64_t base = owner ? address_ - engine::shared_offset_of(address_) : ir::kSharedWindow;
    const memory::Range bounds{base + (variable ? offsets.begin : 0), base + offsets.end};
    if (!is_within(bounds)) {
      return complain(Defect::Kind::OutOfBounds, [&](Defect& defect) {
        launch_.reporter.attach_shared(defect, ir::kWindowSize, variable);
        const auto offset = static_cast<int32_t>(address_ - base);
        if (!owner && offset > 0 && launch_.launch.has_explicit_cluster)
          return std::string("which is not in the cluster");
        return distance(offset, offsets, variable ? "a variable" : "shared memory");
      });
    }
    if (owner->finished() && !ir::uses_mbarrier(access_.op().instruction->opcode))
      return complain(Defect::Kind::UseAfterFree, [](Defect&) { return "whose block has exited"; });
    BlockState& state = owner == &own ? block_ : *launch_.blocks.at(owner);
    return found({ir::Space::Shared, bounds, &state.written, &state.shared, base, base});
  }

  // A function may also use its callers' variables, which lie below its own.
  bool in_local() const {
    const engine::Frame& frame = access_.warp.frame();
    uint64_t end = frame.local_begin + frame.routine->function->variables_size;
    if (frame.tops || access_.op().instruction->space == ir::Space::CallParam) end = frame.local_end;
    const memory::Range bounds{ir::kLocalWindow, ir::kLocalWindow + end};
    if (is_within(bounds)) return found({ir::Space::Local, bounds});
    return complain(Defect::Kind::OutOfBounds, [&](Defect& defect) {
      defect.allocation = {"local", 0, end, text("the thread's {} bytes of local memory", end)};
      return distance(static_cast<int32_t>(address_), {0, end}, "the thread's variables");
    });
  }

  Storage& place_;
  BlockState& block_;
  LaunchState& launch_;
  const Access& access_;
  unsigned lane_;
  uint64_t address_;
};

void compare_lanes(const Access& access, Part& part) {
  const Quad begin = quad_of(part.storage.bounds.begin);
  const Quad last = quad_of(part.storage.bounds.end - access.size);
  const Quad misalignment = quad_of(std::bit_ceil(access.size) - 1);
  Quad bits = {1, 2, 4, 8};
  Quad before{};
  Quad inside{};
  Quad steps{};
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; lane += kQuad, bits <<= kQuad) {
    const Quad addresses = load_quad(&access.addresses[lane]);
    const Quad step = addresses - __builtin_shufflevector(before, addresses, 3, 4, 5, 6);
    inside |= bits & ~((addresses < begin) | (addresses > last)) & ((addresses & misalignment) == 0);
    steps |= (bits & (step == 0)) | (bits << kLanes & (step == quad_of(access.size)));
    before = addresses;
  }
  part.lanes = any_of(inside);
  part.repeats = any_of(steps);
  part.follows = any_of(steps) >> kLanes;
}

}  // namespace

bool take_part(BlockState& block, const Access& access, LaneMask& left, Part& part) {
  if (!PlaceFinder(block, access, std::countr_zero(left), part.storage).find()) {
    left &= left - 1;
    return false;
  }
  with_vectors(block.launch.simd, [&] { compare_lanes(access, part); });
  part.lanes &= left;
  part.repeats &= part.lanes & part.lanes << 1;
  left &= ~part.lanes;
  return true;
}

void attach_memory(LaunchState& launch, Defect& defect, uint64_t address) {
  if (ir::space_of(address) == ir::Space::Shared) {
    launch.reporter.attach_shared(defect, engine::shared_offset_of(address));
  } else if (const TrackedAllocation* region = launch.allocations.containing(address)) {
    launch.reporter.attach(defect, *region);
  }
}

}  // namespace softwarp::check
