// An extension that reverses a tensor through shared memory.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void reverse_block(const float* in, float* out, bool synchronises) {
  __shared__ float values[256];
  values[threadIdx.x] = in[threadIdx.x];
  if (synchronises) __syncthreads();
  out[threadIdx.x] = values[blockDim.x - 1 - threadIdx.x];  // the race
}

at::Tensor reverse(const at::Tensor& x, bool synchronises) {
  const at::Tensor y = at::empty_like(x);
  reverse_block<<<1, x.numel(), 0, c10::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>(),
                                                                        y.data_ptr<float>(), synchronises);
  return y;
}

TORCH_LIBRARY(example, library) { library.def("reverse", reverse); }
