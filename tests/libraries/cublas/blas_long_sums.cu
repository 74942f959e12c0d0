// cuBLAS sums a vector in parallel, so its error grows with log n. The tolerance is a hundred times what a
// tree of floats gives (not measured on a card).
#include <cublas_v2.h>
#include <cmath>
#include <cstdio>

int main() {
  constexpr int n = 1 << 25;
  float *x, *ones, *y, result, one = 1, zero = 0;
  cudaMallocManaged(&x, n * sizeof(float)), cudaMallocManaged(&ones, n * sizeof(float)),
      cudaMallocManaged(&y, 4);
  for (int i = 0; i < n; ++i) x[i] = 0.1f, ones[i] = 1;
  cublasHandle_t handle;
  cublasCreate(&handle);
  int wrong = 0;
  const auto compare = [&](const char* what, int count, float got) {
    const double error = got / (count * double(0.1f)) - 1;
    if (fabs(error) > 1e-4) wrong = printf("%s of %d: off by %.2g%%\n", what, count, 100 * error);
  };
  for (int count : {1 << 20, n}) {
    cublasSasum(handle, count, x, 1, &result), compare("Sasum", count, result);
    cublasSasum(handle, count / 2, x, 2, &result), compare("Sasum, step 2,", count / 2, result);
    cublasSdot(handle, count, x, 1, ones, 1, &result), compare("Sdot", count, result);
    cublasSgemv(handle, CUBLAS_OP_N, 1, count, &one, x, 1, ones, 1, &zero, y, 1);
    cudaDeviceSynchronize(), compare("Sgemv, one row,", count, *y);
  }
  if (wrong) return 1;
  puts("ok");
}
