// kind: stream-race
// A pool allocation is used in one stream and freed in another, with no order between the use and the free.
// The pause stands for host work. It lets the kernel end first, so only the missing order shows the bug.
#include <unistd.h>
#include "../../../common/check.h"

__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

int main() {
  cudaStream_t owner, user;
  CK(cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking));
  CK(cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking));
  int *buffer, *out = device_zeros<int>(64);
  CK(cudaMallocAsync(&buffer, 256, owner));
  CK(cudaMemsetAsync(buffer, 1, 256, owner));
  CK(cudaStreamSynchronize(owner));
  twice<<<1, 64, 0, user>>>(buffer, out);
  if (!getenv("NO_PAUSE")) usleep(200000);
#ifdef FIXED
  cudaEvent_t used;
  CK(cudaEventCreateWithFlags(&used, cudaEventDisableTiming));
  CK(cudaEventRecord(used, user));
  CK(cudaStreamWaitEvent(owner, used));
#endif
  CK(cudaFreeAsync(buffer, owner));  // FAULT
  for (int x : to_host(out, 64)) EQ(x, 0x02020202);
  return ok();
}
