// add, mul, div, sqrt and fma are correctly rounded in all four modes, in float and double, including
// subnormals, signed zeros, overflow and NaN. The host's IEEE arithmetic is the reference.
#include <cfenv>
#include <cmath>
#include <limits>
#include "../../../common/check.h"

constexpr int N = 384, RESULTS = 20;
#define MODES(o, f, ...)                                                              \
  *o++ = f##_rn(__VA_ARGS__), *o++ = f##_rz(__VA_ARGS__), *o++ = f##_rd(__VA_ARGS__), \
  *o++ = f##_ru(__VA_ARGS__)
__device__ void all_ops(float a, float b, float c, float* o) {
  MODES(o, __fadd, a, b), MODES(o, __fmul, a, b), MODES(o, __fdiv, a, b), MODES(o, __fsqrt, a),
      MODES(o, __fmaf, a, b, c);
}
__device__ void all_ops(double a, double b, double c, double* o) {
  MODES(o, __dadd, a, b), MODES(o, __dmul, a, b), MODES(o, __ddiv, a, b), MODES(o, __dsqrt, a),
      MODES(o, __fma, a, b, c);
}
template <class T>
__global__ void compute(const T* in, T* out) {
  u32 i = blockIdx.x * blockDim.x + threadIdx.x;
  all_ops(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + i * RESULTS);
}

// The volatiles keep the host's arithmetic between the two changes of mode.
template <class T>
T reference(int op, int mode, const volatile T* v) {
  const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(modes[mode]);
  T a = v[0], b = v[1], c = v[2];
  volatile T r = op == 0   ? a + b
                 : op == 1 ? a * b
                 : op == 2 ? a / b
                 : op == 3 ? std::sqrt(a)
                           : std::fma(a, b, c);
  std::fesetround(FE_TONEAREST);
  return r;
}

template <class T>
void run() {
  using L = std::numeric_limits<T>;
  const T edge[] = {0,
                    -T(0),
                    1,
                    -1,
                    T(0.5),
                    3,
                    L::epsilon() / 2,
                    1 + L::epsilon(),
                    L::denorm_min(),
                    -3 * L::denorm_min(),
                    L::min(),
                    L::max(),
                    -L::max(),
                    L::infinity(),
                    -L::infinity(),
                    L::quiet_NaN()};
  std::vector<T> in;
  for (int i = 0; i < 256; i++) in.insert(in.end(), {edge[i / 16], edge[i % 16], edge[noise(i) % 16]});
  for (int i = 256; i < N; i++) {
    T a = (T)(s64)noise(2 * i) / T(1e18), b = (T)(s64)noise(2 * i + 1) / T(1e17);
    in.insert(in.end(), {a, b, i & 1 ? -(a * b) : a});  // only a fused multiply-add sees what a * b lost
  }
  T* out = device_zeros<T>(N * RESULTS);
  compute<<<N / 128, 128>>>(to_device(in), out);
  auto got = to_host(out, N * RESULTS);
  for (int i = 0; i < N; i++)
    for (int k = 0; k < RESULTS; k++)
      EQ_AT(i * 100 + k, bits(got[i * RESULTS + k]), bits(reference(k / 4, k % 4, &in[3 * i])));
}

// .ftz flushes subnormal inputs and results to a zero of the same sign; min and max skip a NaN.
__global__ void specials(float subnormal, float least_normal, float nan, float* o) {
  asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(o[0]) : "f"(-subnormal), "f"(1e30f));
  asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(o[1]) : "f"(least_normal), "f"(-0.25f));
  o[2] = fminf(nan, subnormal);
  o[3] = fmaxf(-least_normal, nan);
}

int main() {
  run<float>();
  run<double>();
  float* out = device_zeros<float>(4);
  specials<<<1, 1>>>(0x1p-140f, 0x1p-126f, NAN, out);
  auto got = to_host(out, 4);
  const float want[] = {-0.0f, -0.0f, 0x1p-140f, -0x1p-126f};
  for (int i = 0; i < 4; i++) EQ_AT(i, bits(got[i]), bits(want[i]));
  return ok();
}
