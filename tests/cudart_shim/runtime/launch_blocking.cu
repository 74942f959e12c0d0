// Programming Guide, "CUDA Environment Variables": CUDA_LAUNCH_BLOCKING=1 disables asynchronous launches.
// PyTorch's error messages tell users to set it, so that a fault is reported by the launch that has it.
#include <cstdio>
#include <cstdlib>

__global__ void slowly_set(int* p) {
  for (const long long start = clock64(); clock64() - start < 100000000;) {
  }
  *p = 1;
}

int main() {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  int *flag, wrong = 0;
  cudaMallocManaged(&flag, 4);
  *flag = 0;
  slowly_set<<<1, 1>>>(flag);
  if (*flag != 1) wrong = puts("the launch returned before its kernel had ended");
  slowly_set<<<1, 1>>>(nullptr);
  if (cudaGetLastError() != cudaErrorIllegalAddress)
    wrong = puts("the launch did not report its kernel's fault");
  if (wrong) return 1;
  puts("ok");
}
