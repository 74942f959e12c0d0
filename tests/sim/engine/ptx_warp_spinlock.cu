// Independent thread scheduling: lanes of one warp wait for each other through a lock, a baton and
// a one-slot mailbox. A scheduler that runs one side of a branch to its end never finishes.
#include "../../common/check.h"

__global__ void locked_sum(u32* out) {
  __shared__ u32 lock, sum;
  if (threadIdx.x == 0) lock = sum = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0u, 1u) != 0) {
  }
  __threadfence_block();
  sum += threadIdx.x * threadIdx.x;
  __threadfence_block();
  atomicExch(&lock, 0u);
  __syncthreads();
  if (threadIdx.x == 0) *out = sum;
}

// The baton goes from lane 31 down to lane 0.
__global__ void relay(u32* turn, u32* value) {
  while (atomicOr(turn, 0u) != 31 - threadIdx.x) {
  }
  __threadfence();
  *value = *value * 33 + threadIdx.x;
  __threadfence();
  atomicAdd(turn, 1u);
}

// Each odd lane sends five values to the even lane below it, so both branches must take turns.
__global__ void mailbox(u32* full, u32* slot, u32* out) {
  u32 pair = threadIdx.x / 2;
  if (threadIdx.x & 1) {
    for (u32 i = 0; i < 5; i++) {
      while (atomicOr(&full[pair], 0u) != 0) {
      }
      __threadfence();
      slot[pair] = pair * 7 + i;
      __threadfence();
      atomicExch(&full[pair], 1u);
    }
  } else {
    for (u32 i = 0; i < 5; i++) {
      while (atomicOr(&full[pair], 0u) != 1) {
      }
      __threadfence();
      out[pair * 5 + i] = slot[pair];
      __threadfence();
      atomicExch(&full[pair], 0u);
    }
  }
}

int main() {
  u32 *sum = device_zeros<u32>(1), *value = device_zeros<u32>(1), *received = device_zeros<u32>(80);
  locked_sum<<<1, 64>>>(sum);
  EQ(to_host(sum, 1)[0], 63 * 64 * 127 / 6);

  relay<<<1, 32>>>(device_zeros<u32>(1), value);
  u32 want = 0;
  for (int lane = 31; lane >= 0; lane--) want = want * 33 + lane;
  EQ(to_host(value, 1)[0], want);

  mailbox<<<1, 32>>>(device_zeros<u32>(16), device_zeros<u32>(16), received);
  auto got = to_host(received, 80);
  for (int i = 0; i < 80; i++) EQ_AT(i, got[i], i / 5 * 7 + i % 5);
  return ok();
}
