// What sm_100 and sm_120 added outside the tensor cores. The narrow floats are judged by the host's side of
// the toolkit's headers.
#include <cuda_fp4.h>
#include <cuda_fp6.h>

#include <cmath>

#include "../../../common/check.h"

struct Narrowed {
  unsigned short four, six_precise, six_wide, scale_down, scale_up;
  __half2_raw from_four, from_six_precise, from_six_wide;
  __nv_bfloat162_raw from_scale;
};

__host__ __device__ Narrowed convert(float2 x, unsigned short code) {
  return {__nv_cvt_float2_to_fp4x2(x, __NV_E2M1, cudaRoundNearest),
          __nv_cvt_float2_to_fp6x2(x, __NV_E2M3, cudaRoundNearest),
          __nv_cvt_float2_to_fp6x2(x, __NV_E3M2, cudaRoundNearest),
          __nv_cvt_float2_to_e8m0x2(x, __NV_NOSAT, cudaRoundZero),
          __nv_cvt_float2_to_e8m0x2(x, __NV_SATFINITE, cudaRoundPosInf),
          __nv_cvt_fp4x2_to_halfraw2(code, __NV_E2M1),
          __nv_cvt_fp6x2_to_halfraw2(code & 0x3f3f, __NV_E2M3),
          __nv_cvt_fp6x2_to_halfraw2(code & 0x3f3f, __NV_E3M2),
          __nv_cvt_e8m0x2_to_bf162raw(code)};
}

// Every exponent with six bits of fraction, which includes each tie, and then its neighbour.
__host__ __device__ float2 input(unsigned i) {
  const unsigned words[] = {i << 17, (i << 17) + 1};
  float2 pair;
  memcpy(&pair, words, sizeof pair);
  return pair;
}

__global__ void convert_all(Narrowed* results) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  results[i] = convert(input(i), i * 3);
}

static void narrow_floats() {
  constexpr unsigned kCount = 1 << 15;
  Narrowed* results = device_zeros<Narrowed>(kCount);
  convert_all<<<kCount / 256, 256>>>(results);
  const std::vector<Narrowed> all = to_host(results, kCount);
  for (unsigned i = 0; i < kCount; ++i) {
    const Narrowed &got = all[i], want = convert(input(i), i * 3);
    for (const auto field : {&Narrowed::four, &Narrowed::six_precise, &Narrowed::six_wide,
                             &Narrowed::scale_down, &Narrowed::scale_up})
      EQ_AT(i, got.*field, want.*field);
    for (const auto field : {&Narrowed::from_four, &Narrowed::from_six_precise, &Narrowed::from_six_wide})
      EQ_AT(i, (got.*field).x | (got.*field).y << 16, (want.*field).x | (want.*field).y << 16);
    EQ_AT(i, got.from_scale.x | got.from_scale.y << 16, want.from_scale.x | want.from_scale.y << 16);
  }
}

__global__ void single_precision(const float* in, float* out) {
  asm("{ .reg .f32 v<8>, w<4>; .reg .b64 a, b, c; .reg .b16 h;"
      "ld.global.v8.f32 {v0, v1, v2, v3, v4, v5, v6, v7}, [%0];"
      "mov.b64 a, {v0, v1}; mov.b64 b, {v2, v3}; mov.b64 c, {v4, v5};"
      "fma.rn.f32x2 c, a, b, c; sub.f32x2 a, a, b; mov.b64 {w0, w1}, c; mov.b64 {w2, w3}, a;"
      "min.abs.f32 v0, v7, v6, v5; max.f32 v1, v7, v6, v5;"
      "cvt.rn.bf16.f32 h, v7; fma.rn.f32.bf16 v2, h, h, v6; sub.f32.bf16 v3, h, v6;"
      "st.global.v8.f32 [%1], {w0, w1, w2, w3, v0, v1, v2, v3}; }" ::"l"(in + (8 * threadIdx.x)),
      "l"(out + (8 * threadIdx.x))
      : "memory");
}

static void wide_and_mixed() {
  std::vector<float> in;
  for (int lane = 0; lane < 32; ++lane)
    in.insert(in.end(), {1, 2, 3, 5, static_cast<float>(lane), 6, -7, -1.5});
  float* out = device_zeros<float>(in.size());
  single_precision<<<1, 32>>>(to_device(in), out);
  const std::vector<float> got = to_host(out, in.size());
  for (int i = 0; i < 256; ++i) {
    const float want[] = {3 + in[(i / 8 * 8) + 4], 16, -2, -3, 1.5, 6, -4.75, 5.5};
    EQ_AT(i, bits(got[i]), bits(want[i % 8]));
  }
}

int main() {
  narrow_floats();
  wide_and_mixed();
  return ok();
}
