// What one thread's cp.async.bulk moves, with or without a tensor map: PTX ISA 5.5 and 9.7.9.25.4.
#pragma once

#include "sim/engine/interpreter/sync/mbarrier.h"
#include "sim/ir/operands/bulk.h"
#include "sim/memory/tensor_map.h"

namespace softwarp::engine {

class BulkCopy {
 public:
  static constexpr unsigned kChunkBytes = 16;

  struct Chunk {
    uint64_t shared = 0;  // where a load writes, or a store or a send reads
    uint64_t other = 0;   // in global memory; for a send, in another block's shared memory
    unsigned inside = 0;  // how many of its first bytes lie inside the tensor
  };

  // Throws Fault for operands that a card refuses.
  explicit BulkCopy(const Reach& reach);

  uint32_t bytes() const { return row_bytes_ * rows_; }
  const memory::TensorMap* map() const { return map_ ? &*map_ : nullptr; }

  // Calls visit(place) for each block that gets a copy. `place` moves a shared address into that block.
  template <class Visit>
  void for_each_target(Visit visit) const {
    if (!is_multicast_) return visit([](uint64_t address) { return address; });
    for (const unsigned rank : SetBits(targets_))
      visit([rank](uint64_t address) { return address_in_block(address, rank); });
  }
  uint64_t barrier_address() const { return barrier_; }

  template <class Visit>
  void for_each_chunk(Visit visit) const {
    const unsigned swizzle = map_ ? map_->swizzle : 0;
    for (uint32_t index = 0; index < rows_; ++index) {
      const std::optional<uint64_t> row = row_address(index);
      const uint64_t shared = shared_ + (uint64_t{index} * row_bytes_);
      for (int64_t offset = 0; offset < row_bytes_; offset += kChunkBytes) {
        const int64_t inside = row && offset >= first_inside_ ? end_inside_ - offset : 0;
        visit(Chunk{memory::swizzled(shared + offset, swizzle), row.value_or(0) + offset,
                    static_cast<unsigned>(std::clamp<int64_t>(inside, 0, kChunkBytes))});
      }
    }
  }

 private:
  void read_box(const Reach& reach, const memory::TensorMap& map);
  // Nothing for a row outside the tensor.
  std::optional<uint64_t> row_address(uint32_t index) const;

  std::optional<memory::TensorMap> map_;
  std::array<int32_t, memory::TensorMap::kMostRank> corner_{};
  uint64_t shared_ = 0, other_ = 0, barrier_ = 0;
  uint32_t row_bytes_ = 0, rows_ = 1;
  int64_t first_inside_ = 0, end_inside_ = 0;  // in bytes, of each row
  uint32_t targets_ = 0;
  bool is_multicast_ = false;
};

}  // namespace softwarp::engine
