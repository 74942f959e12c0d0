// Ends in the way that its argument names, after one launch that is complete.
#include <cublas_v2.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string_view>

__global__ void first(int* value) { *value = 1; }

__global__ void forever(volatile int* value) {
  for (;;) *value += 1;
}

__global__ void hungry(int* value) {
  volatile int own[100'000];
  own[*value] = 1;
  __syncthreads();
  *value = own[1];
}

namespace {

void limit_memory_to_another(long megabytes) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmData:") {
  }
  long kilobytes = 0;
  status >> kilobytes;
  const auto bytes = static_cast<rlim_t>((kilobytes + (megabytes * 1024)) * 1024);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_DATA, &limit);
}

void start_products() {
  constexpr int kSide = 512;
  const float one = 1;
  float* matrices = nullptr;
  cublasHandle_t handle = nullptr;
  cudaMalloc(&matrices, 2 * sizeof(float) * kSide * kSide);
  cublasCreate(&handle);
  for (int i = 0; i < 200; ++i) {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, matrices, kSide, matrices, kSide,
                &one, matrices + (kSide * kSide), kSide);
  }
  usleep(20'000);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view ending = argc > 1 ? argv[1] : "";
  int* value = nullptr;
  cudaMalloc(&value, sizeof *value);
  if (ending == "no-threads") limit_memory_to_another(12);
  first<<<1, 1>>>(value);
  cudaError_t error = cudaGetLastError();
  cudaDeviceSynchronize();

  if (ending == "unawaited") first<<<100, 1>>>(value);
  if (ending == "exit" || ending == "interrupt") forever<<<1, 1>>>(value);
  if (ending == "interrupt") std::raise(SIGINT);
  if (ending == "exit-in-library" || ending == "fork-in-library") start_products();
  if (ending == "exit" || ending == "unawaited" || ending == "exit-in-library") return 0;
  for (int i = 0; i < 5 && ending == "fork-in-library"; ++i) {
    if (fork() == 0) return 0;
    wait(nullptr);
  }
  // NOLINTNEXTLINE(bugprone-command-processor): the test's own command
  if (ending == "child" && std::system(argv[2]) != 0) return 1;

  if (ending.substr(0, 9) == "no-memory") limit_memory_to_another(32);
  void* more = nullptr;
  if (ending == "no-memory-to-allocate") error = cudaMalloc(&more, 1 << 30);
  if (ending == "no-memory-to-run") hungry<<<1, 1024>>>(value);
  for (cudaEvent_t event = nullptr; ending == "no-memory-at-all" && error == cudaSuccess;) {
    error = cudaEventCreate(&event);
    if (error == cudaSuccess) error = cudaEventRecord(event);
  }
  std::printf("%s %s\n", cudaGetErrorName(error), cudaGetErrorName(cudaDeviceSynchronize()));
  return 0;
}
