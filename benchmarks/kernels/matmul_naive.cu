// A matrix product with one thread for each element, reading straight from global memory.
#include "matmul.h"

__global__ void matmul_naive(int n, const float* a, const float* b, float* c) {
  const int row = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  const int column = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[(row * n) + k] * b[(k * n) + column];
  c[(row * n) + column] = sum;
}

static void launch(int n, const float* a, const float* b, float* c) {
  matmul_naive<<<dim3(blocks_for(n, 16), blocks_for(n, 16)), dim3(16, 16)>>>(n, a, b, c);
}

// Columns run innermost so that it vectorises, as they run across the lanes of a warp.
static void on_host(int n, const float* a, const float* b, float* c) {
#pragma omp parallel for
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) c[(row * n) + column] = 0;
    for (int k = 0; k < n; ++k) {
      const float factor = a[(row * n) + k];
#pragma omp simd
      for (int column = 0; column < n; ++column) c[(row * n) + column] += factor * b[(k * n) + column];
    }
  }
}

int main(int argc, char** argv) { return run_matmul(Benchmark("matmul_naive", argc, argv), launch, on_host); }
