// Division of 128-bit integers in plain C++. nvcc's expansion follows subc.cc with addc, and counts on the
// flag that a subtraction leaves being the adder's carry: set when there was no borrow.
#include "../../../common/check.h"
using u128 = unsigned __int128;

__host__ __device__ void divide(int i, u64* o) {
  u128 a = ((u128)noise(4 * i) << 64 | noise(4 * i + 1)) >> i % 61;
  u128 b = ((u128)noise(4 * i + 2) << 64 | noise(4 * i + 3)) >> i % 127 | 1;
  if (i == 0) a = 10000, b = 7;
  o[0] = a / b, o[1] = a / b >> 64, o[2] = a % b, o[3] = (__int128)a / -(__int128)(b >> 1 | 1);
}
__global__ void all(u64* out) {
  const int i = static_cast<int>((blockIdx.x * 128) + threadIdx.x);
  divide(i, out + 4 * i);
}

int main() {
  u64* out = device_zeros<u64>(4 * 1024);
  all<<<8, 128>>>(out);
  auto got = to_host(out, 4 * 1024);
  for (int i = 0; i < 1024; i++) {
    u64 want[4];
    divide(i, want);
    for (int k = 0; k < 4; k++) EQ_AT(4 * i + k, got[4 * i + k], want[k]);
  }
  return ok();
}
