// Loads and stores in local memory, word by word. No other lane or host thread sees a lane's words, so
// vector code stores a part of one by rewriting the whole.
#include "sim/engine/jit/emit/context.h"
#include "sim/engine/warp/local_memory.h"
#include "support/bits.h"

namespace softwarp::jit {
namespace {

constexpr unsigned kWordBytes = engine::LocalMemory::kWord;

class LocalAccess {
 public:
  // `offset` has 32 bits. It is a scalar if all lanes have the same.
  LocalAccess(Context& context, const ir::Instruction& access, Value offset, Value lanes)
      : context_(context), access_(access), offset_(std::move(offset)), lanes_(std::move(lanes)) {
    const Value rows = (offset_ & ~uint64_t{kWordBytes - 1}) * offset_.like(row_size_ / kWordBytes);
    base_ = context.field(offsetof(CompiledWarp, local_memory)).load(kPointer);
    if (is_scattered()) {
      scattered_ = rows + (context.lane_numbers() << 2);
    } else {
      base_ = base_.at(is_contiguous() ? offset_ : rows);
      if (context.plan.is_scalar) base_ = base_.at(context.registers.own_lane() << 2);
    }
  }

  Values perform(const Values& sources) {
    if (access_.opcode == ir::Opcode::Load) return load();
    const Values values(sources.begin() + 1, sources.begin() + 1 + access_.vector);
    if (!context_.plan.is_scalar) return store(values);
    context_.builder.only_if(
        access_.is_guarded() ? lanes_.compare("ne", 0) : context_.builder.constant({1}, 1),
        [&] { store(values); });
    return {};
  }

 private:
  bool is_scattered() const { return offset_.type.count != 0; }
  bool is_contiguous() const { return row_size_ == kWordBytes; }
  Value row(unsigned word) const { return base_.at(int64_t{word} * row_size_); }

  Value load_word(unsigned word) const {
    if (is_scattered()) return gather(row(word).at(scattered_), 32, lanes_);
    return row(word).load({32, context_.plan.is_scalar ? 0 : kLanes});
  }

  void store_word(unsigned word, const Value& value) const {
    if (is_scattered()) return store_each_lane(context_, kWordBytes, {value}, row(word), scattered_, lanes_);
    context_.plan.is_scalar ? row(word).store(value) : row(word).blend(value, lanes_.as_flags());
  }

  // Where a narrow element begins in its word.
  Value start_of(unsigned element) const {
    const Value start = size_ * access_.vector < kWordBytes ? offset_ & (kWordBytes - 1) : offset_.like(0);
    return start + (element * size_ % kWordBytes);
  }
  Value shift_of(unsigned element) const {
    const Value shift = start_of(element) << 3;
    return context_.plan.is_scalar || is_scattered() ? shift : shift.splat(kLanes);
  }

  // Where one lane's element lies in one piece, it needs no shifting.
  bool is_direct() const { return is_contiguous() || (context_.plan.is_scalar && size_ < kWordBytes); }
  Value place_of(unsigned element) const {
    if (is_contiguous()) return base_.at(element * size_);
    return row(element * size_ / kWordBytes).at(start_of(element).resized(64));
  }

  Value load_element(unsigned i) const {
    if (is_direct()) return place_of(i).load({8 * size_});
    const Value low = load_word(i * size_ / kWordBytes);
    if (size_ < 8) return low >> shift_of(i);
    const Value high = load_word((2 * i) + 1);
    if (context_.plan.is_scalar) return low.resized(64) | (high.resized(64) << 32);
    return concatenate(Values{low, high})
        .shuffle(2 * kLanes, [](unsigned n) { return (n % 2 * kLanes) + (n / 2); })
        .convert("bitcast", {64, kLanes});
  }

  Values load() const {
    Values results;
    for (unsigned i = 0; i < access_.vector; ++i)
      results.push_back(extend(load_element(i), access_.type, std::max(8 * size_, 32U)));
    return results;
  }

  Values store(const Values& values) const {
    for (unsigned i = 0; i < values.size(); ++i) {
      const unsigned word = i * size_ / kWordBytes;
      if (is_direct()) {
        place_of(i).store(values[i].resized(8 * size_));
      } else if (size_ >= kWordBytes) {
        store_word(word, values[i].resized(32));
        if (size_ == 8) store_word(word + 1, (values[i] >> 32).resized(32));
      } else {
        const Value old = load_word(word);
        const Value field = old.like(low_bits(8 * size_)) << shift_of(i);
        store_word(word, (old & ~field) | ((values[i].resized(32) << shift_of(i)) & field));
      }
    }
    return {};
  }

  Context& context_;
  const ir::Instruction& access_;
  const unsigned size_ = ir::size_of(access_.type);
  const unsigned row_size_ = engine::LocalMemory::row_size_for(context_.plan.geometry.block);
  Value offset_, lanes_;
  Value base_, scattered_;
};

}  // namespace

void emit_frame_access(Context& context, const ir::Instruction& access, uint32_t place) {
  Values sources(1);
  for (const ir::Operand& value : std::span(access.sources).subspan(1))
    sources.push_back(context.registers.read(value, context.form));
  // The mask tells LLVM of the frame's alignment.
  const Value begin =
      context.plan.is_entry()
          ? context.word(0)
          : context.field(offsetof(CompiledWarp, frame_begin)).load(kWord) & ~uint64_t{kWordBytes - 1};
  const Values results =
      LocalAccess(context, access, begin + place, context.registers.lanes_of(access)).perform(sources);
  for (size_t dest = 0; dest < results.size(); ++dest)
    context.registers.write(access, dest, [&](unsigned) { return results[dest]; });
}

Values try_local_access(Context& context, const ir::Instruction& access, const Value& distance,
                        const Values& sources, const Value& lanes, const std::function<Values()>& otherwise) {
  const unsigned bytes = ir::size_of(access.type) * access.vector;
  const Value count =
      (context.field(offsetof(CompiledWarp, frame_end)).load(kWord) >> std::countr_zero(bytes)).resized(64);
  const Value to_local = distance + (access.space == ir::Space::Generic ? -ir::kLocalWindow : 0);
  const auto offset_of = [&](const Value& address) {
    return address + (address.type.count == 0 ? to_local : to_local.splat(kLanes));
  };
  const auto at = [&](const Value& offset) {
    return [&, offset] { return LocalAccess(context, access, offset.resized(32), lanes).perform(sources); };
  };
  if (context.plan.uniformity_of(access.sources[0]).is_uniform()) {
    const Value offset = offset_of(context.plan.is_scalar ? sources[0] : sources[0].element(context.word(0)));
    return context.builder.either(is_in_range(offset, count, bytes), at(offset), otherwise);
  }
  const Value first = sources[0].element(lowest_bit(lanes));
  const Value are_equal = holds_in(sources[0].compare("eq", first.splat(kLanes)), lanes);
  const Value common = offset_of(first);
  return context.builder.either(
      are_equal & is_in_range(common, count, bytes), at(common),
      [&] {
        const Value offsets = offset_of(sources[0]);
        return context.builder.either(holds_in(is_in_range(offsets, count.splat(kLanes), bytes), lanes),
                                      at(offsets), otherwise);
      },
      Builder::Odds::Even);
}

}  // namespace softwarp::jit
