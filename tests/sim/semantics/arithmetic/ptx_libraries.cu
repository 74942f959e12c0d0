// Code that we did not write: the math library, half precision, cooperative groups and CUB, each against the
// host. Also virtual functions on objects from device-side new.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cub/block/block_radix_sort.cuh>

#include "../../../common/check.h"

constexpr int kThreads = 128;
constexpr int kFunctions = 10;

template <class T>
__host__ __device__ void apply_functions(T x, T* out) {
  const T results[kFunctions] = {std::sin(x * 1000),  std::cos(x),         std::exp(x), std::log(x),
                                 std::pow(x, T(2.5)), std::atan2(x, T(3)), std::erf(x), std::fmod(x, T(0.75)),
                                 std::cbrt(x),        std::tanh(x)};
  for (int i = 0; i < kFunctions; i++) out[i] = results[i];
}

template <class T>
__global__ void math(const T* in, T* out) {
  apply_functions(in[threadIdx.x], out + (threadIdx.x * kFunctions));
}

// The Programming Guide bounds each of these by 4 units in the last place; the host's may be off by 4 too.
template <class T>
static void check_math() {
  std::vector<T> in(kThreads);
  for (int i = 0; i < kThreads; i++) in[i] = static_cast<T>((noise(i) % 100'000) + 1) / 4096;
  T* out = device_zeros<T>(kThreads * kFunctions);
  math<<<1, kThreads>>>(to_device(in), out);
  const std::vector<T> got = to_host(out, kThreads * kFunctions);
  for (int i = 0; i < kThreads * kFunctions; i++) {
    T want[kFunctions];
    apply_functions(in[i / kFunctions], want);
    EQ_AT(i, std::llabs(static_cast<s64>(bits(got[i])) - static_cast<s64>(bits(want[i % kFunctions]))) <= 8,
          true);
  }
}

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual u32 area() const = 0;
};
struct Square : Shape {
  u32 side;
  __device__ explicit Square(u32 length) : side(length) {}
  __device__ u32 area() const override { return side * side; }
};
struct Dot : Shape {
  __device__ u32 area() const override { return 1; }
};

__global__ void make_shapes(Shape** shapes) {
  shapes[threadIdx.x] = threadIdx.x % 3 != 0 ? static_cast<Shape*>(new Square(threadIdx.x)) : new Dot;
}

__global__ void mixture(Shape** shapes, u32* out) {
  namespace cg = cooperative_groups;
  const u32 t = threadIdx.x;
  u32* own = out + (4 * t);
  own[0] = shapes[t]->area();
  delete shapes[t];

  const __half2 pair = __floats2half2_rn(static_cast<float>(t), 0.5F);
  const __half2 result = __hfma2(pair, __float2half2_rn(3), pair);
  own[1] = __half2uint_rn(__low2half(result) + __high2half(result));

  if (t % 5 == 0) own[2] = cg::reduce(cg::coalesced_threads(), t, cg::plus<u32>());

  using Sort = cub::BlockRadixSort<u32, kThreads, 1>;
  __shared__ Sort::TempStorage storage;
  u32 key[1] = {static_cast<u32>(noise(t))};
  Sort(storage).Sort(key);
  own[3] = key[0];
}

int main() {
  check_math<float>();
  check_math<double>();

  Shape** shapes = device_zeros<Shape*>(kThreads);
  u32* out = device_zeros<u32>(4 * kThreads);
  make_shapes<<<1, kThreads>>>(shapes);
  mixture<<<1, kThreads>>>(shapes, out);
  const std::vector<u32> got = to_host(out, 4 * kThreads);
  std::vector<u32> keys(kThreads);
  for (u32 t = 0; t < kThreads; t++) keys[t] = static_cast<u32>(noise(t));
  std::sort(keys.begin(), keys.end());
  for (u32 t = 0; t < kThreads; t++) {
    u32 warp_sum = 0;
    for (u32 other = t / 32 * 32; other < (t / 32 + 1) * 32; other++) warp_sum += other % 5 == 0 ? other : 0;
    EQ_AT(t, got[4 * t], t % 3 != 0 ? t * t : 1);
    EQ_AT(t, got[(4 * t) + 1], (4 * t) + 2);
    EQ_AT(t, got[(4 * t) + 2], t % 5 == 0 ? warp_sum : 0);
    EQ_AT(t, got[(4 * t) + 3], keys[t]);
  }
  return ok();
}
