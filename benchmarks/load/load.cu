// Uses the runtime as heavily as a long-lived program would, and checks that no work is lost.
// It prints the time, and the resident memory after a tenth of the rounds and at the end.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <map>
#include <thread>

#include "../harness.h"

__global__ void add(int* sum, int value) { atomicAdd(sum, value); }
__global__ void twice(int* value) { *value *= 2; }

namespace {

constexpr const char* kModule = R"(.version 8.0 .target sm_75 .address_size 64
.global .u32 table[100000] = {1};
.entry add(.param .u64 sum) {
  .reg .b64 %p; .reg .b32 %r;
  ld.param.u64 %p, [sum]; atom.global.add.u32 %r, [table], 1; red.add.u32 [%p], %r;
})";

long kilobytes_at_a_tenth = 0;

void repeat(int count, const std::function<void(int)>& round) {
  for (int i = 0; i < count; ++i) {
    if (i == count / 10) kilobytes_at_a_tenth = resident_kilobytes();
    round(i);
  }
}

int* new_sum() {
  int* sum = nullptr;
  check(cudaMalloc(&sum, sizeof *sum));
  check(cudaMemset(sum, 0, sizeof *sum));
  check(cudaStreamSynchronize(nullptr));
  return sum;
}

int value_of(int* sum, cudaStream_t stream = nullptr) {
  int value = 0;
  check(cudaGetLastError());
  check(cudaMemcpyAsync(&value, sum, sizeof value, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  return value;
}

bool launches(int count) {
  int* sum = new_sum();
  repeat(count, [&](int) { add<<<1, 1>>>(sum, 1); });
  return value_of(sum) == count;
}

// Each adds 1 directly, 2 through a graph and 4 in a stream that waits for the first, a hundred times.
bool one_of_many_threads(int* total) {
  constexpr int kRounds = 100;
  int* sum = new_sum();
  for (int round = 0; round < kRounds; ++round) {
    cudaStream_t stream = nullptr;
    cudaEvent_t event = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t instance = nullptr;
    void* scratch = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaEventCreate(&event));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    add<<<1, 1, 0, stream>>>(sum, 2);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&instance, graph));
    check(cudaMallocAsync(&scratch, 256, stream));
    check(cudaMemsetAsync(scratch, 0, 256, stream));
    add<<<1, 1, 0, stream>>>(sum, 1);
    check(cudaGraphLaunch(instance, stream));
    check(cudaFreeAsync(scratch, stream));
    check(cudaEventRecord(event, stream));
    check(cudaStreamWaitEvent(cudaStreamPerThread, event));
    add<<<1, 1, 0, cudaStreamPerThread>>>(sum, 4);
    check(cudaGraphExecDestroy(instance));
    check(cudaGraphDestroy(graph));
    check(cudaEventDestroy(event));
    check(cudaStreamDestroy(stream));
  }
  add<<<2, 1, 0, cudaStreamPerThread>>>(total, 1);
  return value_of(sum, cudaStreamPerThread) == 7 * kRounds;
}

bool threads(int count) {
  int* total = new_sum();
  std::atomic<int> right = 0;
  std::vector<std::thread> all;
  repeat(count, [&](int) { all.emplace_back([&] { right += one_of_many_threads(total) ? 1 : 0; }); });
  for (std::thread& thread : all) thread.join();
  return right == count && value_of(total) == 2 * count;
}

// Each waits for the one before it, which the result shows.
bool streams(int count) {
  int* sum = new_sum();
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  std::vector<cudaStream_t> all(count);
  for (cudaStream_t& stream : all) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  repeat(count, [&](int i) {
    check(cudaStreamWaitEvent(all[i], event));
    twice<<<1, 1, 0, all[i]>>>(sum);
    add<<<1, 1, 0, all[i]>>>(sum, 1 - i);
    check(cudaEventRecord(event, all[i]));
  });
  check(cudaDeviceSynchronize());
  return value_of(sum) == count;
}

bool resets(int count) {
  int right = 0;
  repeat(count, [&](int) {
    void* left = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaMalloc(&left, 1 << 20));
    check(cudaStreamCreate(&stream));
    int* sum = new_sum();
    add<<<1, 1>>>(sum, 1);
    right += value_of(sum);
    check(cudaMemsetAsync(left, 1, 1 << 20, stream));
    check(cudaDeviceReset());
  });
  return right == count;
}

// Each is unloaded while its launch may still be running, and has its own copy of the table.
bool modules(int count) {
  int* sum = new_sum();
  repeat(count, [&](int i) {
    if (i % 16 == 0) check(cudaDeviceSynchronize());
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    void* arguments[] = {static_cast<void*>(&sum)};
    check(cudaLibraryLoadData(&library, kModule, nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel, library, "add"));
    check(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
    check(cudaLibraryUnload(library));
  });
  return value_of(sum) == count;
}

bool plugins(int count, const char* path) {
  int* sum = new_sum();
  repeat(count, [&](int i) {
    void* plugin = dlopen(path, RTLD_NOW);
    if (!plugin) return;
    reinterpret_cast<int (*)(int*)>(dlsym(plugin, "twice_on_device"))(sum);
    dlclose(plugin);
    add<<<1, 1>>>(sum, 1 - i);
  });
  return value_of(sum) == count;
}

// Beside a thread that is always inside the runtime. A child is refused CUDA, and exits in the ordinary way.
bool forks(int count) {
  int* sum = new_sum();
  std::atomic<bool> is_over = false;
  std::thread busy([&] {
    for (cudaFuncAttributes attributes; !is_over;) check(cudaFuncGetAttributes(&attributes, add));
  });
  int refused = 0;
  repeat(count, [&](int) {
    add<<<1, 1>>>(sum, 1);
    const pid_t child = fork();
    if (child == 0)
      std::exit(close(STDERR_FILENO) == 0 && cudaFree(nullptr) == cudaErrorInitializationError ? 0 : 1);
    int status = 1;
    refused += waitpid(child, &status, 0) == child && status == 0 ? 1 : 0;
  });
  is_over = true;
  busy.join();
  return refused == count && value_of(sum) == count;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, std::function<bool(int)>> scenarios = {
      {"launches", launches},
      {"threads", threads},
      {"streams", streams},
      {"resets", resets},
      {"modules", modules},
      {"forks", forks},
      {"plugins", [&](int count) { return argc > 3 && plugins(count, argv[3]); }}};
  const auto scenario = scenarios.find(argc > 1 ? argv[1] : "launches");
  const int count = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 1000;
  if (scenario == scenarios.end() || count < 1) {
    std::fputs("usage: load [launches|threads|streams|resets|modules|forks COUNT | plugins COUNT LIBRARY]\n",
               stderr);
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  const bool is_right = scenario->second(count);
  std::printf("%s: %.2f s, %ld kB after a tenth, %ld kB at the end\n", is_right ? "ok" : "wrong",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
              kilobytes_at_a_tenth, resident_kilobytes());
  return is_right ? 0 : 1;
}
