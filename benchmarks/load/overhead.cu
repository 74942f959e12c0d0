// What softwarp itself costs: a whole process, and many launches that do nothing.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness.h"

constexpr int kLaunches = 100'000;

__global__ void empty() {}

// Runs `command` a few times, and prints the median time and the largest memory use.
static int measure_process(char** command) {
  std::vector<double> milliseconds;
  long kilobytes = 0;
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addclose(&quiet, STDOUT_FILENO);
  for (int round = 0; round < 11; ++round) {
    const auto start = std::chrono::steady_clock::now();
    pid_t child = 0;
    int status = 0;
    rusage usage{};
    if (posix_spawn(&child, command[0], &quiet, nullptr, command, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0 || status != 0)
      return 1;
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    kilobytes = std::max(kilobytes, usage.ru_maxrss);
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf("%.1f ms, %.1f MB\n", milliseconds[milliseconds.size() / 2],
              static_cast<double>(kilobytes) / 1000);
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1) return measure_process(argv + 1);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunches; ++i) empty<<<1, 32>>>();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  std::printf("%d empty launches: %.3f s\n", kLaunches,
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return 0;
}
