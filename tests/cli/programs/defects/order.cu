// Races, misused barriers and deadlocks.
#include <cuda_pipeline.h>

#include <cooperative_groups.h>
#include <cuda/barrier>

#include "cases.h"

namespace cg = cooperative_groups;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

// In this run's order the first warp has written before the second reads, so the result is right.
__global__ void warp_race(int* out, bool mended) {
  __shared__ int values[32];
  if (threadIdx.x < 32) values[threadIdx.x] = out[0];  // and warp_race
  if (mended) __syncthreads();
  if (threadIdx.x >= 32) out[threadIdx.x] = values[threadIdx.x - 32];  // warp_race
}

__global__ void lane_race(int* out, bool mended) {
  __shared__ int values[32];
  values[threadIdx.x] = out[0];  // and lane_race
  if (mended) __syncwarp();
  out[1 + threadIdx.x] = values[threadIdx.x ^ 1];  // lane_race
}

__global__ void half_warp_race(int* out, bool mended) {
  __shared__ int values[32];
  values[threadIdx.x] = out[0];  // and half_warp_race
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  out[1 + threadIdx.x] = values[threadIdx.x ^ (mended ? 8 : 16)];  // half_warp_race
}

// The values never change, and the order hides nothing but the race itself.
__global__ void reused_tile(int* out, int rounds, bool mended) {
  __shared__ int tile[64];
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = 1;  // reused_tile
    __syncthreads();
    sum += tile[63 - threadIdx.x];  // and reused_tile
    if (mended) __syncthreads();
  }
  out[threadIdx.x] = sum;
}

__global__ void block_race(int* sum, bool mended) {
  if (mended) {
    atomicAdd(sum, 1);
  } else {
    *sum += 1;  // block_race
  }
}

__global__ void byte_race(char* out, bool mended) {
  out[mended ? threadIdx.x : threadIdx.x / 2] = static_cast<char>(threadIdx.x);  // byte_race
}

__global__ void unfenced_flag(int* data, int* flag, bool mended) {
  if (blockIdx.x == 0) {
    data[0] = 7;  // and unfenced_flag
    mended ? __threadfence() : __threadfence_block();
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) {
    }
    __threadfence();
    data[1] = data[0];  // unfenced_flag
  }
}

__global__ void narrow_scope(int* sum, bool mended) {
  if (mended) atomicAdd(sum, 1);
  if (!mended) atomicAdd_block(sum, 1);  // narrow_scope
}

__global__ void early_count(int* out, bool mended) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, 1);  // and early_count
  if (mended) __syncthreads();
  if (threadIdx.x == 63) *out = count;  // early_count
}

__global__ void late_arrival(int* out, bool mended) {
  __shared__ alignas(BlockBarrier) char storage[sizeof(BlockBarrier)];
  __shared__ int value;
  auto* barrier = reinterpret_cast<BlockBarrier*>(storage);
  if (threadIdx.x == 0) init(barrier, blockDim.x);
  __syncthreads();
  if (threadIdx.x == 0 && mended) value = 1;
  auto token = barrier->arrive();
  if (threadIdx.x == 0 && !mended) value = 2;  // and late_arrival
  barrier->wait(cuda::std::move(token));
  if (threadIdx.x == 63) *out = value;  // late_arrival
}

__global__ void __cluster_dims__(2) cluster_race(int* out, bool mended) {
  __shared__ int value;
  const cg::cluster_group cluster = cg::this_cluster();
  value = 0;
  cluster.sync();
  if (blockIdx.x == 0) value = 1;  // and cluster_race
  mended ? cluster.sync() : __syncthreads();
  if (blockIdx.x == 1) *out = *cluster.map_shared_rank(&value, 0);  // cluster_race
  cluster.sync();
}

__global__ void early_stage(const int* in, int* out, bool mended) {
  __shared__ int stages[2][32];
  for (auto& stage : stages) {
    __pipeline_memcpy_async(&stage[threadIdx.x], &in[threadIdx.x], 4);  // and early_stage
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  __syncthreads();
  out[threadIdx.x] = stages[mended ? 0 : 1][31 - threadIdx.x];  // early_stage
}

__global__ void early_bulk(const int* in, int* out, bool mended) {
  __shared__ alignas(BlockBarrier) char storage[sizeof(BlockBarrier)];
  __shared__ alignas(16) int tile[32];
  auto* barrier = reinterpret_cast<BlockBarrier*>(storage);
  if (threadIdx.x == 0) init(barrier, blockDim.x);
  __syncthreads();
  if (threadIdx.x == 0)
    cuda::memcpy_async(tile, in, cuda::aligned_size_t<16>(sizeof tile), *barrier);  // and early_bulk
  mended ? barrier->arrive_and_wait() : __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];  // early_bulk
}

__global__ void skipped_barrier(int* out, unsigned threads) {
  if (threadIdx.x < threads) {
    __syncthreads();  // skipped_barrier
  }
  out[threadIdx.x] = 1;  // and skipped_barrier
}

__global__ void two_barriers(int* out, unsigned threads) {
  if (threadIdx.x < threads) {
    out[threadIdx.x] = 1;
    __syncthreads();  // two_barriers
    atomicAdd(out, 1);
  } else {
    atomicAdd(out + 64, 1);
    __syncthreads();  // and two_barriers
    out[threadIdx.x] = 2;
  }
}

__global__ void left_out(int* out, unsigned mask) {
  out[threadIdx.x] = __any_sync(mask, out[threadIdx.x]);  // left_out
}

__global__ void absent_member(int* out, unsigned mask) {
  if (threadIdx.x < 16) __syncwarp(mask);  // absent_member
  out[threadIdx.x] = 1;
}

__global__ void absent_source(int* out, unsigned lane) {
  if (threadIdx.x < 16)
    out[threadIdx.x] = __shfl_sync(0xffff, out[threadIdx.x], static_cast<int>(lane));  // absent_source
}

__global__ void short_count(unsigned threads) {
  if (threadIdx.x < 32) {                            // NOLINT(bugprone-branch-clone): the barriers differ
    asm volatile("bar.sync 1, %0;" ::"r"(threads));  // short_count
  } else {
    asm volatile("bar.sync 2, %0;" ::"r"(threads));
  }
}

__global__ void kept_lock(int* lock, bool mended) {
  while (atomicCAS(lock, 0, 1) != 0) {  // kept_lock
  }
  if (mended) atomicExch(lock, 0);
}

// All blocks wait for the last, which may find no room on the device.
__global__ void crowded_grid(volatile int* flag) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == gridDim.x - 1) *flag = 1;
  while (*flag == 0) {  // crowded_grid
  }
}

int main(int argc, char** argv) {
  const Cases cases = {
      {"warp_race", [](bool mended) { warp_race<<<1, 64>>>(zeros(64), mended); }},
      {"lane_race", [](bool mended) { lane_race<<<1, 32>>>(zeros(33), mended); }},
      {"half_warp_race", [](bool mended) { half_warp_race<<<1, 32>>>(zeros(33), mended); }},
      {"reused_tile", [](bool mended) { reused_tile<<<1, 64>>>(zeros(64), 2, mended); }},
      {"block_race", [](bool mended) { block_race<<<2, 1>>>(zeros(1), mended); }},
      {"byte_race", [](bool mended) { byte_race<<<1, 32>>>(zeros<char>(32), mended); }},
      {"unfenced_flag", [](bool mended) { unfenced_flag<<<2, 1>>>(zeros(2), zeros(1), mended); }},
      {"narrow_scope", [](bool mended) { narrow_scope<<<2, 32>>>(zeros(1), mended); }},
      {"early_count", [](bool mended) { early_count<<<1, 64>>>(zeros(1), mended); }},
      {"late_arrival", [](bool mended) { late_arrival<<<1, 64>>>(zeros(1), mended); }},
      {"cluster_race", [](bool mended) { cluster_race<<<2, 1>>>(zeros(1), mended); }},
      {"early_stage", [](bool mended) { early_stage<<<1, 32>>>(zeros(32), zeros(32), mended); }},
      {"early_bulk", [](bool mended) { early_bulk<<<1, 32>>>(zeros(32), zeros(32), mended); }},
      {"skipped_barrier", [](bool mended) { skipped_barrier<<<1, 64>>>(zeros(64), mended ? 64 : 16); }},
      {"two_barriers", [](bool mended) { two_barriers<<<1, 64>>>(zeros(65), mended ? 64 : 32); }},
      {"left_out", [](bool mended) { left_out<<<1, 32>>>(zeros(32), mended ? 0xffffffff : 0xffff); }},
      {"absent_member",
       [](bool mended) { absent_member<<<1, 32>>>(zeros(32), mended ? 0xffff : 0xffffffff); }},
      {"absent_source", [](bool mended) { absent_source<<<1, 32>>>(zeros(32), mended ? 15 : 16); }},
      {"short_count", [](bool mended) { short_count<<<1, 64>>>(mended ? 32 : 64); }},
      {"kept_lock", [](bool mended) { kept_lock<<<2, 1>>>(zeros(1), mended); }},
      {"crowded_grid", [](bool mended) { crowded_grid<<<mended ? 8 : 300, 1024>>>(zeros(1)); }},
  };
  return run_case(cases, argc, argv);
}
