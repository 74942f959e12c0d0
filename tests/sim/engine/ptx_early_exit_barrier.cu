// A block barrier waits only for threads that have not exited: single lanes and whole warps leave
// between barriers of a 5x5x4 block, whose last warp is short. Also checks the counting barriers.
#include "../../common/check.h"

constexpr int N = 100, BLOCKS = 3;
__device__ int flat_id() {
  return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

__global__ void fold(const u32* in, u32* out) {
  __shared__ u32 s[N];
  int t = flat_id();
  u32 mine = s[t] = in[blockIdx.x * N + t];
  int odd = __syncthreads_count((int)(mine & 1));
  int all = __syncthreads_and(t < N), none = __syncthreads_and(t != 99), one = __syncthreads_or(t == 97);
  for (int live = N; live > 1;) {
    int half = (live + 1) / 2;
    if (t >= half) return;
    if (t + half < live) s[t] = s[t] * 3 + s[t + half];
    __syncthreads();
    live = half;
  }
  u32* o = out + blockIdx.x * 3;
  o[0] = s[0];
  o[1] = odd;
  o[2] = (all != 0) * 100 + (none != 0) * 10 + (one != 0);
}

// Thread 0, every third thread and all of the second warp leave before the only barrier.
__host__ __device__ bool stays(int t) { return t % 3 != 0 && t / 32 != 1; }
__host__ __device__ int next_stayer(int t) {
  do t = (t + 37) % N;
  while (!stays(t));
  return t;
}
__global__ void exchange(const u32* in, u32* out) {
  __shared__ u32 s[N];
  int t = flat_id();
  if (!stays(t)) return;
  s[t] = in[t];
  __syncthreads();
  out[t] = s[next_stayer(t)];
}

int main() {
  std::vector<u32> in(BLOCKS * N);
  for (size_t i = 0; i < in.size(); i++) in[i] = (u32)noise(i);
  u32 *d_in = to_device(in), *folded = device_zeros<u32>(BLOCKS * 3), *swapped = device_zeros<u32>(N);

  fold<<<BLOCKS, dim3(5, 5, 4)>>>(d_in, folded);
  auto got = to_host(folded, BLOCKS * 3);
  for (int b = 0; b < BLOCKS; b++) {
    std::vector<u32> s(in.begin() + b * N, in.begin() + (b + 1) * N);
    int odd = 0;
    for (u32 x : s) odd += (int)(x & 1);
    for (int live = N; live > 1; live = (live + 1) / 2)
      for (int t = 0, half = (live + 1) / 2; t + half < live; t++) s[t] = s[t] * 3 + s[t + half];
    EQ_AT(b, got[b * 3], s[0]);
    EQ_AT(b, got[b * 3 + 1], odd);
    EQ_AT(b, got[b * 3 + 2], 101);
  }

  exchange<<<1, dim3(5, 5, 4)>>>(d_in, swapped);
  got = to_host(swapped, N);
  for (int t = 0; t < N; t++) EQ_AT(t, got[t], stays(t) ? in[next_stayer(t)] : 0u);
  return ok();
}
