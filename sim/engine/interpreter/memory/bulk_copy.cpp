#include "sim/engine/interpreter/memory/bulk_copy.h"

#include <cstring>

#include "support/text.h"

namespace softwarp::engine {

BulkCopy::BulkCopy(const Reach& reach) {
  using Position = ir::BulkSource;
  const auto& [warp, op, lane] = reach;
  const ir::Instruction& copy = *op->instruction;
  const bool loads = copy.opcode == Opcode::BulkLoad;
  shared_ = source_address(warp, op, loads ? Position::kDestination : Position::kOrigin, lane);
  other_ = source_address(warp, op, loads ? Position::kOrigin : Position::kDestination, lane);
  barrier_ = source_address(warp, op, Position::kBarrier, lane);
  is_multicast_ = copy.has(Modifier::Multicast);
  targets_ = source_value<uint16_t>(warp, op, Position::kTargets, lane);
  if (targets_ >> warp.block().cluster().size() != 0) {
    reach.refuse(Fault::Kind::IllegalAddress,
                 text("the multicast's mask is {:#b}, but the cluster has {} blocks", targets_,
                      warp.block().cluster().size()));
  }
  if (ir::rank_of(copy) != 0) {
    memory::TensorMap map;
    std::memcpy(&map, reach.generic<false>(other_, memory::kTensorMapBytes, 64), sizeof map);
    read_box(reach, map);
    map_ = map;
    return;
  }
  end_inside_ = row_bytes_ = source_value(warp, op, Position::kSize, lane);
  if (row_bytes_ % kChunkBytes != 0)
    reach.refuse(Fault::Kind::IllegalInstruction,
                 text("a bulk copy of {} bytes, not a multiple of 16", row_bytes_));
}

void BulkCopy::read_box(const Reach& reach, const memory::TensorMap& map) {
  const ir::Instruction& copy = *reach.op->instruction;
  const auto refuse = [&](const std::string& why) { reach.refuse(Fault::Kind::IllegalInstruction, why); };
  if (const auto flaw = find_flaw(map)) refuse("invalid tensor map: " + *flaw);
  if (map.rank != ir::rank_of(copy))
    refuse(text("a copy of {} dimensions through a tensor map of {}", ir::rank_of(copy), map.rank));
  if (shared_ % 128 != 0) {
    reach.refuse(Fault::Kind::MisalignedAddress,
                 "a tensor copy needs an address in shared memory that is a multiple of 128");
  }
  for (unsigned i = 0; i < map.rank; ++i) {
    corner_[i] = source_value<int32_t>(reach.warp, reach.op, ir::BulkSource::kCoordinates + i, reach.lane);
    if (corner_[i] < 0 && copy.opcode == Opcode::BulkStore)
      refuse(text("a tensor store cannot start at the negative coordinate {}", corner_[i]));
    if (i > 0) rows_ *= map.box_count(i);
    if (rows_ > 1 << kSharedOffsetBits >> 4) refuse("the tensor map's box is larger than shared memory");
  }
  row_bytes_ = map.row_bytes();
  if (map.swizzle != 0 && rows_ > 1 && row_bytes_ != 16U << map.swizzle) {
    refuse(text("softwarp does not know how a card lays out rows of {} bytes under a swizzle of {}",
                row_bytes_, 16 << map.swizzle));
  }
  const int64_t first_byte = int64_t{corner_[0]} * map.element_bytes();
  if (first_byte % kChunkBytes != 0)
    refuse(text("the box starts {} bytes into its row, which is not a multiple of 16", first_byte));
  other_ = map.address + first_byte;
  first_inside_ = -first_byte;
  end_inside_ = ((int64_t{map.last_index[0]} + 1) * map.element_bytes()) - first_byte;
}

std::optional<uint64_t> BulkCopy::row_address(uint32_t index) const {
  uint64_t address = other_;
  for (unsigned i = 1; map_ && i < map_->rank; ++i) {
    const unsigned count = map_->box_count(i);
    const int64_t coordinate = int64_t{corner_[i]} + (index % count * map_->steps[i]);
    if (coordinate < 0 || coordinate > map_->last_index[i]) return std::nullopt;
    address += coordinate * map_->strides[i - 1];
    index /= count;
  }
  return address;
}

}  // namespace softwarp::engine
