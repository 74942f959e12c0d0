// kind: uninitialized
// A kernel skips the padding rows of its output, which is recycled pool memory. The next kernel takes the
// maximum of all rows.
// After: https://github.com/vllm-project/vllm/pull/37442
#include "../../../common/check.h"

__global__ void attend(const int* lengths, int* rows) {
  if (lengths[blockIdx.x] > 0) rows[blockIdx.x * 32 + threadIdx.x] = threadIdx.x;
}
__global__ void largest(const int* rows, int* out) {
  atomicMax(out, rows[threadIdx.x]);  // FAULT
}

int main() {
  int *lengths = to_device(std::vector<int>{5, 9, 0, 0}), *out = device_zeros<int>(1), *earlier, *rows;
  cudaStream_t stream;
  CK(cudaStreamCreate(&stream));
  CK(cudaMallocAsync(&earlier, 512, stream));
  CK(cudaMemsetAsync(earlier, 0, 512, stream));
  CK(cudaFreeAsync(earlier, stream));
  CK(cudaMallocAsync(&rows, 512, stream));
#ifdef FIXED
  CK(cudaMemsetAsync(rows, 0, 512, stream));
#endif
  attend<<<4, 32, 0, stream>>>(lengths, rows);
  largest<<<1, 128, 0, stream>>>(rows, out);
  CK(cudaFreeAsync(rows, stream));
  EQ(to_host(out, 1)[0], 31);
  return ok();
}
