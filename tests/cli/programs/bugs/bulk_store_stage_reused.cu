// kind: unfinished-copy
// nvcc: -arch=sm_90
// A stage is loaded again after a wait that lets one bulk store stay pending. That one is the store which
// still reads this stage.
// After: https://github.com/deepseek-ai/DeepEP/issues/657
#include <cuda/ptx>
#include "../../../common/check.h"
using namespace cuda::ptx;

__global__ void pipe(const int* in, int* out) {
  __shared__ alignas(16) int stage[2][16];
  __shared__ uint64_t full[2];
  for (int s = 0; s < 2; s++) mbarrier_init(&full[s], 1);
  asm volatile("fence.proxy.async;" ::: "memory");
  auto load = [&](int i) {
    mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, &full[i % 2], 64);
    cp_async_bulk(space_cluster, space_global, stage[i % 2], in + 16 * i, 64, &full[i % 2]);  // FAULT
  };
  load(0);
  load(1);
  for (int i = 0; i < 4; i++) {
    while (!mbarrier_try_wait_parity(&full[i % 2], i / 2)) {
    }
    cp_async_bulk(space_global, space_shared, out + 16 * i, stage[i % 2], 64);  // AND
    cp_async_bulk_commit_group();
#ifdef FIXED
    cp_async_bulk_wait_group(n32_t<0>());
#else
    cp_async_bulk_wait_group(n32_t<1>());
#endif
    if (i < 2) load(i + 2);
  }
  cp_async_bulk_wait_group(n32_t<0>());
}

int main() {
  std::vector<int> in(64);
  for (int i = 0; i < 64; i++) in[i] = i;
  int* out = device_zeros<int>(64);
  pipe<<<1, 1>>>(to_device(in), out);
  auto got = to_host(out, 64);
  for (int i = 0; i < 64; i++) EQ_AT(i, got[i], i);
  return ok();
}
