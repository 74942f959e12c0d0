#include "sim/engine/events/access_event.h"

#include "sim/engine/interpreter/memory/addresses.h"

namespace softwarp::engine {
namespace {

[[gnu::always_inline]] inline AddressSteps compare_neighbours(const uint64_t* addresses, uint32_t stride) {
  using Quad [[gnu::vector_size(32)]] = int64_t;
  Quad bits = {1, 2, 4, 8};
  Quad before{};
  Quad found{};
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; lane += 4, bits <<= 4) {
    Quad own;
    std::memcpy(&own, addresses + lane, sizeof own);
    const Quad step = own - __builtin_shufflevector(before, own, 3, 4, 5, 6);
    found |= (bits & (step == int64_t{stride})) | (bits << kLanes & (step == 0));
    before = own;
  }
  const uint64_t all = found[0] | found[1] | found[2] | found[3];
  return {static_cast<LaneMask>(all), static_cast<LaneMask>(all >> kLanes), stride};
}

SOFTWARP_FOR_AVX2 AddressSteps compare_with_avx2(const uint64_t* addresses, uint32_t stride) {
  return compare_neighbours(addresses, stride);
}

}  // namespace

AddressSteps find_steps(const uint64_t* addresses, LaneMask lanes, unsigned bytes, SimdLevel simd) {
  const LaneMask pairs = lanes & lanes >> 1;
  if (pairs == 0) return {.stride = std::bit_ceil(bytes)};
  const unsigned first = std::countr_zero(pairs);
  const uint32_t stride = AddressSteps::stride_for(addresses[first + 1] - addresses[first], bytes);
  return simd == SimdLevel::Portable ? compare_neighbours(addresses, stride)
                                     : compare_with_avx2(addresses, stride);
}

void fill_addresses(const Warp& warp, const Op& op, unsigned source, ir::Space space, uint64_t* addresses) {
  const uint64_t window = ir::window_of(space);
  const uint64_t offset = source == 0 ? op.offset : 0;
  const auto fill = [&]<class Address>(const Address* __restrict row, uint64_t* __restrict to) {
    const Address mask = window == 0 ? ~Address{0} : ir::kWindowSize - 1;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      to[lane] = window + (static_cast<Address>(row[lane] + offset) & mask);
  };
  const Slot slot = source_slot(&op, source);
  op.instruction->sources[source].type == ir::Type::U64 ? fill(warp.source<uint64_t>(slot), addresses)
                                                        : fill(warp.source<uint32_t>(slot), addresses);
}

AccessEvent access_event(const Warp& warp, const Op& op, LaneMask lanes, uint64_t* addresses,
                         SimdLevel simd) {
  const ir::Instruction& access = *op.instruction;
  fill_addresses(warp, op, 0, access.space, addresses);
  AccessEvent event{&op, lanes, find_steps(addresses, lanes, bytes_of_lane(access), simd), addresses};
  if (access.has(ir::Modifier::Derived))
    event.bases = warp.source<uint64_t>(source_slot(&op, access.sources.size() - 1));
  for (unsigned element = 0; ir::is_store(access.opcode) && element < access.vector; ++element)
    event.values[element] = warp.source<std::byte>(source_slot(&op, 1 + element));
  return event;
}

}  // namespace softwarp::engine
