// The tensor instructions of sm_120, with CuTe's descriptions of their layouts as the judge.
#include <cute/atom/copy_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm120.hpp>
#include <cute/tensor.hpp>

#include "../../../common/check.h"

using namespace cute;

struct Lane {
  u32 a[4], b[2], scale_a, scale_b;
  float d[4];
};

template <class Op, bool kScales>
__global__ void multiply(Lane* lanes) {
  Lane& l = lanes[threadIdx.x];
  if constexpr (kScales) {
    Op::fma(l.d[0], l.d[1], l.d[2], l.d[3], l.a[0], l.a[1], l.a[2], l.a[3], l.b[0], l.b[1], 1, 1, 1, 1,
            l.scale_a, l.scale_b);
  } else {
    Op::fma(l.d[0], l.d[1], l.d[2], l.d[3], l.a[0], l.a[1], l.a[2], l.a[3], l.b[0], l.b[1], 1, 1, 1, 1);
  }
}

// Fills one operand's registers, and gives its matrix with the scales applied.
template <class T, class Scale, int kBlock, class Layout, class ScaleLayout>
std::vector<double> fill(Layout layout, ScaleLayout scale_layout, int rows, std::vector<Lane>& lanes,
                         bool is_a) {
  const int depth = size(layout) / rows, bits = 256 / depth;
  const auto scale_of = [&](int row, int k) {
    return Scale(kBlock == 0 ? 1 : std::ldexp(1.0F, noise((row * 8) + (k / std::max(kBlock, 1)) + rows) % 4));
  };
  std::vector<double> matrix(size(layout));
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < size<1>(layout); ++i) {
      const int at = layout(lane, i);
      const T value(static_cast<float>(noise(at + rows) % 25) / 2 - 6);
      const int padding = bits == 8 && sizeof_bits_v<T> == 4 ? 2 : 0;
      (is_a ? lanes[lane].a : lanes[lane].b)[i * bits / 32] |= u32{value.raw()} << padding << (i * bits % 32);
      matrix[at] = static_cast<float>(value) * static_cast<float>(scale_of(at % rows, at / rows));
    }
    for (int k = 0; kBlock != 0 && k < depth; k += kBlock)
      (is_a ? lanes[lane].scale_a : lanes[lane].scale_b) |=
          u32{scale_of(scale_layout(lane, k) % rows, k).raw()} << (8 * k / std::max(kBlock, 1));
  }
  return matrix;
}

template <class Op, class A, class B, class Scale = float_ue8m0_t, int kBlock = 0>
void check_product() {
  using Traits = MMA_Traits<Op>;
  using Scales =
      std::conditional_t<kBlock != 0, Traits,
                         MMA_Traits<SM120::BLOCKSCALED::SM120_16x8x32_TN_VS<A, B, float, Scale, 32>>>;
  std::vector<Lane> lanes(32);
  const std::vector<double> a =
      fill<A, Scale, kBlock>(typename Traits::ALayout{}, typename Scales::SFALayout{}, 16, lanes, true);
  const std::vector<double> b =
      fill<B, Scale, kBlock>(typename Traits::BLayout{}, typename Scales::SFBLayout{}, 8, lanes, false);
  Lane* device = to_device(lanes);
  multiply<Op, kBlock != 0><<<1, 32>>>(device);
  lanes = to_host(device, 32);
  for (int i = 0; i < 128; ++i) {
    const int at = typename Traits::CLayout{}(i / 4, i % 4);
    double sum = 1;
    for (size_t k = 0; k < b.size() / 8; ++k) sum += a[(k * 16) + (at % 16)] * b[(k * 8) + (at / 16)];
    EQ_AT(i, bits(lanes[i / 4].d[i % 4]), bits(static_cast<float>(sum)));
  }
}

// Shared memory has a row of 16 bytes for each lane.
__global__ void move_bytes(const uint4* rows, u32* loaded, const u32* given, uint4* stored) {
  __shared__ uint4 bytes[32];
  auto* shared = reinterpret_cast<cute::uint128_t*>(bytes);
  bytes[threadIdx.x] = rows[threadIdx.x];
  __syncwarp();
  u32* own = loaded + (4 * threadIdx.x);
  SM100_U8x8_LDSM_T::copy(shared[threadIdx.x], own[0], own[1]);
  SM100_SU4_DU8x16_x1_LDSM_N::copy(shared[threadIdx.x], own[2]);
  SM100_SU6_DU8x16_x1_LDSM_N::copy(shared[threadIdx.x], own[3]);
  __syncwarp();
  SM100_U8x4_STSM_T::copy(given[threadIdx.x], shared[threadIdx.x]);
  __syncwarp();
  stored[threadIdx.x] = bytes[threadIdx.x];
}

// Calls visit(lane, byte, lane, byte) for each byte's place in the source and in the destination.
template <class Op, class Visit>
void for_each_byte(int sources, int destinations, Visit visit) {
  const typename Copy_Traits<Op>::SrcLayout from;
  const typename Copy_Traits<Op>::DstLayout to;
  for (int i = 0; i < sources * size<1>(from) / 8; ++i) {
    for (int j = 0; j < destinations * size<1>(to) / 8; ++j) {
      if (from(i % sources, i / sources * 8) == to(j % destinations, j / destinations * 8))
        visit(i % sources, i / sources, j % destinations, j / destinations);
    }
  }
}

void check_transfers() {
  std::vector<uint8_t> rows(512);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = noise(i);
  uint8_t *device = to_device(rows), *loaded = device_zeros<uint8_t>(512),
          *stored = device_zeros<uint8_t>(512);
  move_bytes<<<1, 32>>>(reinterpret_cast<uint4*>(device), reinterpret_cast<u32*>(loaded),
                        reinterpret_cast<u32*>(device), reinterpret_cast<uint4*>(stored));
  const std::vector<uint8_t> registers = to_host(loaded, 512), memory = to_host(stored, 512);
  const auto field = [&](int row, int index, int width) {
    const int bit = (row * 128) + (index * width);
    return (rows[bit / 8] | rows[(bit / 8) + 1] << 8) >> (bit % 8) & ((1 << width) - 1);
  };
  for_each_byte<SM100_U8x8_LDSM_T>(16, 32, [&](int row, int column, int lane, int byte) {
    EQ(registers[(lane * 16) + byte], field(row, column, 8));
  });
  for_each_byte<SM100_SU4_DU8x16_x1_LDSM_N>(8, 32, [&](int row, int column, int lane, int byte) {
    EQ(registers[(lane * 16) + 8 + byte], field(row, column, 4));
    EQ(registers[(lane * 16) + 12 + byte], field(row, column, 6));
  });
  for_each_byte<SM100_U8x4_STSM_T>(32, 8, [&](int lane, int byte, int row, int column) {
    EQ(memory[(row * 16) + column], rows[(lane * 4) + byte]);
  });
}

int main() {
  using namespace SM120::BLOCKSCALED;
  using Four = float_e2m1_t;
  check_product<SM120_16x8x32_TN<Four, float_e3m2_t, float>, Four, float_e3m2_t>();
  check_product<SM120_16x8x32_TN<float_e2m3_t, float_e5m2_t, float>, float_e2m3_t, float_e5m2_t>();
  check_product<SM120_16x8x32_TN_VS<float_e4m3_t, Four, float, float_ue8m0_t, 32>, float_e4m3_t, Four,
                float_ue8m0_t, 32>();
  check_product<SM120_16x8x64_TN_VS<Four, Four, float, float_ue8m0_t, 32>, Four, Four, float_ue8m0_t, 32>();
  check_product<SM120_16x8x64_TN_VS<Four, Four, float, float_ue4m3_t, 16>, Four, Four, float_ue4m3_t, 16>();
  check_transfers();
  return ok();
}
