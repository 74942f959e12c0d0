// A wmma product of inputs from cuRAND, checked against cuBLAS. Each warp has one tile of 16 by 16.
#include <cublas_v2.h>
#include <curand.h>
#include <mma.h>

#include "../harness.h"

namespace wmma = nvcuda::wmma;

constexpr int kSide = 16;
constexpr float kAlpha = 2, kBeta = 0.5F;

__global__ void to_halves(const float* in, half* out) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  out[i] = in[i];
}

// All matrices are by columns, as cuBLAS has them.
__global__ void product(int n, const half* a, const half* b, const float* c, float* d) {
  const auto top = static_cast<int>(blockIdx.x) * kSide;
  const auto left = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y) * kSide;
  wmma::fragment<wmma::accumulator, kSide, kSide, kSide, float> sums, old;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < n; k += kSide) {
    wmma::fragment<wmma::matrix_a, kSide, kSide, kSide, half, wmma::col_major> rows;
    wmma::fragment<wmma::matrix_b, kSide, kSide, kSide, half, wmma::col_major> columns;
    wmma::load_matrix_sync(rows, a + (k * n) + top, n);
    wmma::load_matrix_sync(columns, b + (left * n) + k, n);
    wmma::mma_sync(sums, rows, columns, sums);
  }
  wmma::load_matrix_sync(old, c + (left * n) + top, n, wmma::mem_col_major);
  for (int i = 0; i < old.num_elements; ++i) sums.x[i] = (kAlpha * sums.x[i]) + (kBeta * old.x[i]);
  wmma::store_matrix_sync(d + (left * n) + top, sums, n, wmma::mem_col_major);
}

static void check_status(int status) { check(status == 0 ? cudaSuccess : cudaErrorUnknown); }

int main(int argc, char** argv) {
  const Benchmark benchmark("matmul_libraries", argc, argv);
  const int n = static_cast<int>(blocks_for(benchmark.size(256, 1024), 4 * kSide)) * 4 * kSide;
  const int elements = n * n;
  const std::vector<float> zeros(elements);
  const DeviceArray c(zeros);
  const DeviceArray d(zeros);
  const DeviceArray expected(zeros);
  const DeviceArray a(std::vector<half>(zeros.begin(), zeros.end()));
  const DeviceArray b(std::vector<half>(zeros.begin(), zeros.end()));

  curandGenerator_t generator = nullptr;
  check_status(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  check_status(curandSetPseudoRandomGeneratorSeed(generator, 7));
  for (half* input : {a.data(), b.data()}) {
    check_status(curandGenerateNormal(generator, c.data(), elements, 0, 1));
    to_halves<<<elements / 256, 256>>>(c.data(), input);
  }
  check_status(curandGenerateUniform(generator, c.data(), elements));
  check_status(curandDestroyGenerator(generator));

  cublasHandle_t handle = nullptr;
  check_status(cublasCreate(&handle));
  const auto with_cublas = [&] {
    check(cudaMemcpy(expected.data(), c.data(), elements * sizeof(float), cudaMemcpyDeviceToDevice));
    check_status(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &kAlpha, a.data(), CUDA_R_16F, n,
                              b.data(), CUDA_R_16F, n, &kBeta, expected.data(), CUDA_R_32F, n,
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    check(cudaDeviceSynchronize());
  };
  benchmark.run(
      [&] {
        product<<<dim3(n / kSide, n / kSide / 4), dim3(32, 4)>>>(n, a.data(), b.data(), c.data(), d.data());
      },
      with_cublas);
  check_status(cublasDestroy(handle));
  return benchmark.compare(d.to_host(), expected.to_host(), 1e-5);
}
