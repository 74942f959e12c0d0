// For the debugger's tests, which find its lines by their comments.
#include <cstdio>

__device__ float scale = 1.5F;

__device__ __noinline__ int tripled(int value) {
  return 3 * value;  // triples
}

__global__ void exchange(int* out, int offset) {
  __shared__ int values[64];
  int value = 0;
  if (threadIdx.x % 32 < 8) {                        // branches
    value = tripled(static_cast<int>(threadIdx.x));  // calls
  } else {
    value = atomicAdd(out + 128, 0) - 1;  // otherwise
  }
  values[threadIdx.x] = value;  // joins
  // a line without code
  __syncthreads();                                                           // waits
  out[offset + (blockIdx.x * 64) + threadIdx.x] = values[63 - threadIdx.x];  // stores
}

int main(int argc, char** /*argv*/) {
  int* out = nullptr;
  cudaMalloc(&out, 129 * sizeof(int));
  cudaMemset(out, 0, 129 * sizeof(int));
  const float doubled = 3;
  cudaMemcpyToSymbol(scale, &doubled, sizeof doubled);
  exchange<<<2, 64>>>(out, argc > 1 ? 1 << 28 : 0);
  int last = 0;
  const cudaError_t error = cudaMemcpy(&last, out + 120, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%s %d\n", cudaGetErrorName(error), last);
}
