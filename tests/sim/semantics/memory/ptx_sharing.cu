// Correct ways in which threads share memory without a plain barrier. The checker must have nothing to say.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>

#include "../../../common/check.h"

namespace cg = cooperative_groups;
constexpr int kBlocks = 6;
constexpr int kThreads = 96;

__global__ void locked(int* lock, int* sum) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *sum += 1;
  __threadfence();
  atomicExch(lock, 0);
}

// The pattern of the programming guide's section on fences.
__global__ void last_block_sums(int* parts, unsigned* count, int* sum) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = static_cast<int>(blockIdx.x);
    __threadfence();
    is_last = atomicInc(count, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(sum, parts[threadIdx.x]);
  if (is_last && threadIdx.x == 0) *count = 0;
}

__global__ void look_back(int* flags, int* prefixes) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  __shared__ int before;
  if (threadIdx.x == 0) {
    while (blockIdx.x != 0 && Flag(flags[blockIdx.x - 1]).load(cuda::memory_order_acquire) == 0) {
    }
  }
  __syncthreads();
  if (threadIdx.x == 50) before = blockIdx.x == 0 ? 0 : prefixes[blockIdx.x - 1];
  __syncthreads();
  if (threadIdx.x == 70) prefixes[blockIdx.x] = before + 2;
  __syncthreads();
  if (threadIdx.x == 0) Flag(flags[blockIdx.x]).store(1, cuda::memory_order_release);
}

__global__ void same_value(int* found, int* out, int size) {
  __shared__ int table[40];
  *found = 1;
  for (int i = 0; i < size; ++i) table[i] = size - i;
  out[(blockIdx.x * blockDim.x) + threadIdx.x] = table[threadIdx.x % size];
}

struct Padded {
  char tag;
  int value;
};

// The tile's tail and the structures' padding are copied, but never used.
__global__ void ragged_tile(const int* in, unsigned valid, Padded* items, int* sum) {
  __shared__ int tile[kThreads];
  __shared__ Padded staged[kThreads];
  tile[threadIdx.x] = in[threadIdx.x];
  staged[threadIdx.x].tag = 1;
  staged[threadIdx.x].value = 2;
  __syncthreads();
  const unsigned other = kThreads - 1 - threadIdx.x;
  const int value = __shfl_xor_sync(0xffffffff, tile[other ^ 1] * 3, 1);
  atomicAdd(sum, other < valid ? value : 0);
  reinterpret_cast<volatile uint64_t*>(items)[threadIdx.x] =
      reinterpret_cast<volatile uint64_t*>(staged)[other];
}

__global__ void float_maximum(float* most) {
  auto* word = reinterpret_cast<int*>(most);
  for (int seen = *word, expected = 0;;) {
    expected = seen;
    seen = atomicCAS(word, expected,
                     __float_as_int(fmaxf(__int_as_float(expected), static_cast<float>(threadIdx.x))));
    if (seen == expected) break;
  }
}

__global__ void early_return(int* out, unsigned threads) {
  __shared__ int values[kThreads];
  if (threadIdx.x >= threads) {
    out[threadIdx.x] = -1;
    return;
  }
  values[threadIdx.x] = 4;
  __syncthreads();
  out[threadIdx.x] = values[threads - 1 - threadIdx.x];
}

__global__ void groups(int* values, int* sum) {
  const cg::grid_group grid = cg::this_grid();
  values[grid.thread_rank()] = 1;
  grid.sync();
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int part = cg::reduce(tile, values[grid.size() - 1 - grid.thread_rank()], cg::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(sum, part);
}

template <class T = int>
T* cleared(size_t count, size_t written) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, written * sizeof(T));
  return memory;
}

template <class T>
T fetched(const T* device) {
  return to_host(device, 1)[0];
}

int main() {
  int* sums = cleared(4, 4);
  int* out = cleared(1024, 0);
  locked<<<kBlocks, kThreads>>>(cleared(1, 1), sums);
  EQ(fetched(sums), kBlocks * kThreads);
  last_block_sums<<<kBlocks, kThreads>>>(out, cleared<unsigned>(1, 1), sums + 1);
  EQ(fetched(sums + 1), 15);
  look_back<<<kBlocks, kThreads>>>(cleared(kBlocks, kBlocks), out);
  EQ(fetched(out + kBlocks - 1), 2 * kBlocks);
  same_value<<<kBlocks, kThreads>>>(cleared(1, 0), out, 40);
  EQ(fetched(out + 41), 39);
  ragged_tile<<<1, kThreads>>>(cleared(kThreads, 50), 50, cleared<Padded>(kThreads, 0), sums + 2);
  EQ(fetched(sums + 2), 0);
  auto* most = cleared<float>(1, 1);
  float_maximum<<<kBlocks, kThreads>>>(most);
  EQ(bits(fetched(most)), bits(kThreads - 1.0F));
  early_return<<<1, kThreads>>>(out, 40);
  EQ(fetched(out), 4);
  EQ(fetched(out + 40), -1);
  int* sum = sums + 3;
  void* arguments[] = {static_cast<void*>(&out), static_cast<void*>(&sum)};
  cudaLaunchCooperativeKernel(groups, kBlocks, 128, arguments);
  EQ(fetched(sum), kBlocks * 128);
  return ok();
}
