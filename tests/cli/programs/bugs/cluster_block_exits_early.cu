// kind: use-after-free
// nvcc: -arch=sm_90
// A block reads the shared memory of its cluster's first block, and nothing keeps that block from exiting.
// After: https://github.com/triton-lang/triton/issues/11730
#include <cooperative_groups.h>
#include "../../../common/check.h"

__global__ void __cluster_dims__(2) share_ticket(int* counter, int* out) {
  __shared__ int ticket;
  auto cluster = cooperative_groups::this_cluster();
  if (cluster.thread_rank() == 0) ticket = atomicAdd(counter, 1);
  cluster.sync();
  out[cluster.thread_rank()] = *cluster.map_shared_rank(&ticket, 0);  // FAULT
#ifdef FIXED
  cluster.sync();
#endif
}

int main() {
  int* out = device_zeros<int>(64);
  share_ticket<<<2, 32>>>(to_device(std::vector<int>{7}), out);
  for (int x : to_host(out, 64)) EQ(x, 7);
  return ok();
}
