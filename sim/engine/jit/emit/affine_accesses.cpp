// A load reads for all the lanes of a group, active or not, so it needs no mask. The site's check makes sure
// that the host can do that.
#include "sim/engine/jit/emit/context.h"
#include "support/bits.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;

class Access {
 public:
  Access(Context& context, const Instruction& instruction, Values hosts, int64_t offset)
      : context_(context),
        instruction_(instruction),
        uniformity_(context.plan.uniformity_of(instruction.sources[0])),
        hosts_(std::move(hosts)),
        offset_(offset),
        size_(ir::size_of(instruction.type)),
        count_(instruction.vector) {}

  void load() const {
    for (unsigned i = 0; i < count_; ++i) {
      context_.registers.write(instruction_, i, [&](unsigned lane) {
        const Value value = lane == kWholeWarp ? load_lanes(0, kLanes, i) : load_lane(lane, i);
        return extend(value, instruction_.type, std::max(8 * size_, 32U));
      });
    }
  }

  void store(const Value& lanes) const {
    if (has_one_value()) return store_once(lanes);
    Values values;
    for (unsigned i = 0; i < count_; ++i)
      values.push_back(context_.registers.read(instruction_.sources[1 + i], kWholeWarp));
    if (uniformity_.is_uniform()) return store_last(values, lanes);
    const unsigned run = regular_run();
    const bool masks_cheaply = context_.has_avx512 || is_private();
    const bool can_mask = masks_cheaply || size_ >= 4;
    if (run == 0 || (!can_mask && stride() != count_)) return store_apart(values, lanes);
    if (masks_cheaply || stride() != count_) {
      store_runs(values, run, &lanes);
      return;
    }
    context_.builder.either(
        lanes.compare("eq", engine::kAllLanes), [&] { return store_runs(values, run, nullptr); },
        [&] {
          if (can_mask) return store_runs(values, run, &lanes);
          store_apart(values, lanes);
          return Values{};
        });
  }

 private:
  Value pointer(unsigned lane) const {
    return hosts_[lane / uniformity_.width].at(offset_ + uniformity_.step(lane));
  }
  Value load_lane(unsigned lane, unsigned i) const { return pointer(lane).at(i * size_).load({8 * size_}); }

  // In elements.
  unsigned span(unsigned first, unsigned lanes) const {
    const auto [lowest, highest] = uniformity_.steps_of(low_bits(lanes) << first);
    return ((highest - lowest) / size_) + count_;
  }

  // Its first step and its number of elements. A whole vector loads fastest, if the group reaches so far.
  std::pair<int64_t, unsigned> stretch_around(unsigned first, unsigned lanes) const {
    const int64_t lowest = uniformity_.steps_of(low_bits(lanes) << first).first;
    const unsigned whole = std::bit_ceil(span(first, lanes));
    const unsigned group = uniformity_.first_of(first);
    const int64_t spare = int64_t{span(group, uniformity_.width)} - whole;
    if (spare < 0) return {lowest, span(first, lanes)};
    const int64_t start = uniformity_.steps_of(low_bits(uniformity_.width) << group).first;
    return {std::min(lowest, start + (spare * size_)), whole};
  }

  // Element `i` for a run of lanes: from one stretch of memory if they are close together.
  Value load_lanes(unsigned first, unsigned lanes, unsigned i) const {
    const unsigned half = lanes / 2;
    const bool is_group = lanes <= uniformity_.width;
    if (is_group && span(first, lanes) == count_) return load_lane(first, i).splat(lanes);
    const bool has_flat_halves = span(first, half) == count_ && span(first + half, half) == count_;
    const bool is_short = is_group && span(first, lanes) * size_ <= (context_.has_avx512 ? 64 : 32);
    const bool is_dense = is_short || span(first, lanes) <= lanes * count_;
    if (lanes > Uniformity::kNarrowest && (!is_group || has_flat_halves || !is_dense))
      return concatenate(Values{load_lanes(first, half, i), load_lanes(first + half, half, i)});

    if (!is_short && span(first, lanes) > 2 * lanes * count_) {
      Values each;
      for (unsigned lane = first; lane < first + lanes; ++lane) each.push_back(load_lane(lane, i));
      return concatenate(each);
    }
    const auto [lowest, length] = stretch_around(first, lanes);
    const Value stretch = pointer(first).at(lowest - uniformity_.step(first)).load({8 * size_, length});
    return stretch.shuffle(
        lanes, [&](unsigned lane) { return ((uniformity_.step(first + lane) - lowest) / size_) + i; });
  }

  bool has_one_value() const {
    const auto is_uniform = [&](const ir::Operand& operand) {
      return context_.plan.uniformity_of(operand).is_uniform();
    };
    return std::ranges::all_of(instruction_.sources, is_uniform);
  }

  void store_once(const Value& lanes) const {
    Values values;
    for (unsigned i = 0; i < count_; ++i)
      values.push_back(context_.registers.read(instruction_.sources[1 + i], 0));
    context_.builder.only_if(has_lanes(lanes), [&] {
      for (unsigned i = 0; i < count_; ++i) pointer(0).at(i * size_).store(values[i].resized(8 * size_));
    });
  }

  // At one address, where the highest lane has the last word.
  void store_last(const Values& values, const Value& lanes) const {
    context_.builder.only_if(has_lanes(lanes), [&] {
      const Value last =
          lanes.intrinsic("ctlz", {context_.builder.constant({1}, 1)}) ^ lanes.like(kLanes - 1);
      for (unsigned i = 0; i < count_; ++i)
        pointer(0).at(i * size_).store(values[i].element(last).resized(8 * size_));
    });
  }

  Value has_lanes(const Value& lanes) const {
    return instruction_.is_guarded() ? lanes.compare("ne", 0) : context_.builder.constant({1}, 1);
  }

  bool is_private() const { return instruction_.space == ir::Space::Shared; }

  // From one lane to the next, in elements.
  int64_t stride() const { return uniformity_.step(1) / size_; }

  // How many lanes at a time store at one short stride, or 0.
  unsigned regular_run() const {
    const int64_t widest = std::max(count_, context_.has_avx512 ? 16 / size_ : 2);
    if (stride() < count_ || stride() > widest) return 0;
    unsigned run = uniformity_.width;
    for (unsigned lane = 1; lane < kLanes; ++lane) {
      if (uniformity_.step(lane) != uniformity_.step(lane - 1) + uniformity_.step(1))
        run = std::min(run, 1U << std::countr_zero(lane));
    }
    return run < Uniformity::kNarrowest ? 0 : run;
  }

  Values store_runs(const Values& values, unsigned run, const Value* lanes) const {
    const Value all = concatenate(values).resized(8 * size_);
    const unsigned each = stride();
    for (unsigned first = 0; first < kLanes; first += run) {
      const Value data = all.shuffle(
          run * each, [&](unsigned n) { return (n % each % count_ * kLanes) + first + (n / each); });
      if (!lanes) {
        pointer(first).store(data);
        continue;
      }
      const Value flags =
          lanes->as_flags().shuffle(run * each, [&](unsigned n) { return first + (n / each); });
      const Value wanted =
          flags & context_.builder.constants(flags.type, [&](unsigned n) { return n % each < count_; });
      is_private() ? pointer(first).blend(data, wanted) : store_masked(pointer(first), data, wanted);
    }
    return {};
  }

  void store_apart(const Values& values, const Value& lanes) const {
    const Value steps =
        context_.builder.constants({32, kLanes}, [&](unsigned lane) { return uniformity_.step(lane); });
    for (unsigned first = 0; first < kLanes; first += uniformity_.width)
      store_each_lane(context_, size_, values, pointer(first), steps,
                      lanes & (low_bits(uniformity_.width) << first));
  }

  Context& context_;
  const Instruction& instruction_;
  Uniformity uniformity_;
  Values hosts_;
  int64_t offset_;
  unsigned size_, count_;
};

}  // namespace

Values AffineAccesses::locate(uint32_t site, const Value& lanes) {
  const AccessSite& own = context_.plan.sites[site];
  const ir::Operand& address = context_.instruction(own.instruction).sources[0];
  const Value range = range_of(context_, site);
  const Value first = read_field(range, offsetof(SiteRange, first));
  const Value count = read_field(range, offsetof(SiteRange, count));
  Values addresses;
  Value is_known = context_.builder.constant({1}, 1);
  for (unsigned lane = 0; lane < kLanes; lane += context_.plan.uniformity_of(address).width) {
    addresses.push_back(context_.registers.read(address, lane).resized(64, true));
    is_known = is_known & is_in_range(addresses.back() - first, count, own.bytes);
  }

  const Value to_host = read_field(range, offsetof(SiteRange, to_host));
  Values translated;
  for (const Value& each : addresses) translated.push_back((each + to_host).convert("inttoptr", kPointer));
  const auto ask_runner = [&] {
    const Value list = context_.block.at(offsetof(CompiledBlock, addresses));
    for (unsigned group = 0; group < addresses.size(); ++group) list.at(8 * group).store(addresses[group]);
    const Value runner = context_.block.at(offsetof(CompiledBlock, locate)).load(kPointer);
    const Value found = context_.builder.emit(
        kWord, text("call i32 {}(ptr %block, i32 {}, {})", runner.name, site, lanes.typed()));
    Values hosts;
    for (unsigned group = 0; group < addresses.size(); ++group)
      hosts.push_back(list.at(8 * group).load(kPointer));
    hosts.push_back(found.compare("ne", 0));
    return hosts;
  };
  context_.uses_side_exit = true;
  return context_.builder.unless_mended(is_known, translated, ask_runner, context_.side_exit);
}

void AffineAccesses::emit(uint32_t index) {
  const Instruction& instruction = context_.instruction(index);
  const uint32_t site = context_.plan.steps[index].site;
  if (site == kNowhere) {
    const Value parameters = context_.block.load_fixed(offsetof(CompiledBlock, parameters), kPointer);
    const auto offset = static_cast<int64_t>(instruction.sources[0].value + instruction.offset);
    return Access(context_, instruction, {parameters}, offset).load();
  }
  const Value lanes = context_.registers.lanes_of(instruction);
  if (const AccessSite& own = context_.plan.sites[site]; own.instruction == index) {
    hosts_[site] = locate(site, lanes);
    const Uniformity address = context_.plan.uniformity_of(instruction.sources[0]);
    const auto [lowest, highest] = address.steps_of(engine::kAllLanes);
    prefetch(context_, own, latest_of(context_, own),
             {hosts_[site], address.step(1), instruction.offset + lowest, instruction.offset + highest});
  }
  const Access access(context_, instruction, hosts_[site], instruction.offset);
  instruction.opcode == ir::Opcode::Load ? access.load() : access.store(lanes);
}

}  // namespace softwarp::jit
