// kind: stream-race
// nvcc: -lcublas
// A cuBLAS handle keeps the stream of its last user, so a product does not wait for the kernel that fills
// its input in the current stream.
// After: https://github.com/pytorch/pytorch/pull/31537
#include <cublas_v2.h>
#include "../../../common/check.h"

__global__ void fill(float* a) {
  a[threadIdx.x] = 2.f;  // AND
}

int main() {
  float *a = device_zeros<float>(64), *b = to_device(std::vector<float>(64, 3.f));
  float *c = device_zeros<float>(64), one = 1, zero = 0;
  cudaStream_t earlier, current;
  CK(cudaStreamCreate(&earlier));
  CK(cudaStreamCreate(&current));
  cublasHandle_t blas;
  EQ(cublasCreate(&blas), 0);
  EQ(cublasSetStream(blas, earlier), 0);
  fill<<<1, 64, 0, current>>>(a);
#ifdef FIXED
  EQ(cublasSetStream(blas, current), 0);
#endif
  EQ(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, a, 8, b, 8, &zero, c, 8), 0);  // FAULT
  for (float x : to_host(c, 64)) EQ(bits(x), bits(48.f));
  EQ(cublasDestroy(blas), 0);
  return ok();
}
