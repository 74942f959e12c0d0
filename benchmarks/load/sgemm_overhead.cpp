// Times cublasSgemm beside OpenBLAS's own sgemm.
#include <cblas.h>
#include <cublas_v2.h>

#include <thread>

#include "benchmarks/harness.h"

namespace {

// Each side's threads spin for a while after their work, so the other waits first.
template <class Work>
double time_alone(Work work) {
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  return best_time(work);
}

}  // namespace

int main() {
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  const float one = 1;
  const float zero = 0;
  for (const int n : {256, 1024, 2048}) {
    const std::vector<float> a = random_floats(size_t{1} * n * n, 1);
    std::vector<float> c(a.size());
    const DeviceArray device_a(a);
    const DeviceArray device_c(c);
    double ours = INFINITY;
    double direct = INFINITY;
    for (int round = 0; round < 3; ++round) {
      ours = std::min(ours, time_alone([&] {
                        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, device_a.data(), n,
                                    device_a.data(), n, &zero, device_c.data(), n);
                        check(cudaDeviceSynchronize());
                      }));
      direct = std::min(direct, time_alone([&] {
                          cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n,
                                      a.data(), n, 0, c.data(), n);
                        }));
    }
    if (device_c.to_host() != c) return 1;
    std::printf("%d cubed: cublasSgemm %.2f ms, OpenBLAS %.2f ms, %.2fx\n", n, 1000 * ours, 1000 * direct,
                ours / direct);
  }
}
