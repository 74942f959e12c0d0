// A warp-specialised matrix product for Hopper. One thread keeps a ring of tiles filled through TMA, and two
// warpgroups multiply them with wgmma, 64 rows each.
#include <cudaTypedefs.h>

#include "matmul_half.h"

constexpr int kRows = 128, kColumns = 64, kDepth = 64, kStages = 4, kGroupThreads = 128;

__device__ uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

class Barrier {
 public:
  __device__ void initialize(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&word_)), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&word_)) : "memory");
  }
  __device__ void arrive_and_expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(&word_)), "r"(bytes)
                 : "memory");
  }
  __device__ void wait_for_phase(int phase) {
    asm volatile(
        "{ .reg .pred done;\n"
        "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
        "@!done bra again; }" ::"r"(shared_address(&word_)),
        "r"(phase % 2)
        : "memory");
  }

 private:
  uint64_t word_;
};

struct Ring {
  struct Stage {
    half a[kRows][kDepth], b[kColumns][kDepth];
  } stages[kStages];
  Barrier full[kStages], empty[kStages];
};

__device__ void start_loading(void* tile, const CUtensorMap& map, int top, int left, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];" ::"r"(shared_address(tile)),
      "l"(&map), "r"(left), "r"(top), "r"(shared_address(&barrier))
      : "memory");
}

// For rows of 128 bytes with the swizzle of that size: eight of them are 1,024 bytes.
__device__ uint64_t descriptor(const half* corner) {
  return (shared_address(corner) >> 4) | (uint64_t{1} << 16) | (uint64_t{1024 >> 4} << 32) |
         (uint64_t{1} << 62);
}

#define FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])

__device__ void add_product(float (&sums)[kColumns / 2], const half* a, const half* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
      "%12, "
      "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, "
      "%33, "
      "1, 1, 1, 0, 0;"
      : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
      : "l"(descriptor(a)), "l"(descriptor(b)));
}

__device__ void produce(Ring& ring, int steps, const CUtensorMap& a, const CUtensorMap& b) {
  for (int step = 0; step < steps; ++step) {
    const int stage = step % kStages;
    if (step >= kStages) ring.empty[stage].wait_for_phase((step / kStages) - 1);
    ring.full[stage].arrive_and_expect(sizeof(Ring::Stage));
    start_loading(ring.stages[stage].a, a, static_cast<int>(blockIdx.y) * kRows, step * kDepth,
                  ring.full[stage]);
    start_loading(ring.stages[stage].b, b, static_cast<int>(blockIdx.x) * kColumns, step * kDepth,
                  ring.full[stage]);
  }
}

__device__ void consume(Ring& ring, int steps, int own_top, int n, float* c) {
  const int thread = static_cast<int>(threadIdx.x) % kGroupThreads;
  float sums[kColumns / 2] = {};
  for (int step = 0; step < steps; ++step) {
    const int stage = step % kStages;
    ring.full[stage].wait_for_phase(step / kStages);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < kDepth; k += 16)
      add_product(sums, &ring.stages[stage].a[own_top][k], &ring.stages[stage].b[0][k]);
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (thread == 0) ring.empty[stage].arrive();
  }
#pragma unroll
  for (int i = 0; i < kColumns / 2; i += 2) {
    const int row = (static_cast<int>(blockIdx.y) * kRows) + own_top + (thread / 32 * 16) +
                    (thread % 32 / 4) + (i % 4 * 4);
    const int column = (static_cast<int>(blockIdx.x) * kColumns) + (i / 4 * 8) + (thread % 4 * 2);
    if (row < n && column < n) *reinterpret_cast<float2*>(&c[(row * n) + column]) = {sums[i], sums[i + 1]};
  }
}

__global__ void __launch_bounds__(3 * kGroupThreads)
    matmul_wgmma(int n, const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                 float* c) {
  extern __shared__ __align__(1024) char storage[];
  Ring& ring = *reinterpret_cast<Ring*>(storage);
  if (threadIdx.x < kStages) {
    ring.full[threadIdx.x].initialize(1);
    ring.empty[threadIdx.x].initialize(2);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  const int steps = (n + kDepth - 1) / kDepth;
  const int group = static_cast<int>(threadIdx.x) / kGroupThreads;
  if (threadIdx.x == 0) produce(ring, steps, a, b);
  if (group != 0) consume(ring, steps, (group - 1) * 64, n, c);
}

static CUtensorMap map_of(const half* matrix, int n, cuuint32_t box_rows) {
  void* encode = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(n), static_cast<cuuint64_t>(n)};
  const cuuint64_t strides[] = {n * sizeof(half)};
  const cuuint32_t box[] = {kDepth, box_rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  const CUresult result = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, const_cast<half*>(matrix), sizes, strides, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

static void launch(int n, const half* a, const half* b, float* c) {
  check(cudaFuncSetAttribute(matmul_wgmma, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Ring)));
  matmul_wgmma<<<dim3(blocks_for(n, kColumns), blocks_for(n, kRows)), 3 * kGroupThreads, sizeof(Ring)>>>(
      n, map_of(a, n, kRows), map_of(b, n, kColumns), c);
}

int main(int argc, char** argv) { return run_half_matmul(Benchmark("matmul_wgmma", argc, argv), 8, launch); }
