// Device printf: arguments of mixed size, flags and widths, calls from nested functions, its return
// value, and whole lines from many threads, all written out by the time the host has synchronised.
#include <unistd.h>
#include <algorithm>
#include <string>
#include "../../common/check.h"

#define INTEGERS                                                                             \
  "%d %u %#x %o %c %hd %lld %llx %%\n", -n, 4000000000u + n, n * 255, n, 'a' + n, (short)-n, \
      -5000000000ll * n, 0xfedcba9876543210ull + n
#define FLOATS \
  "%d %f %c %.3e %g %8.2f|%-8.1f|\n", n, n * 0.5f, 'x', n * 1024.0, n * 0.125, n * -1.25, n * 2.0f
#define STRINGS "[%s] [%6s] [%-6s] [%.2s] %+05d\n", "plain", word, word, word, n
#define NESTED "depth %d holds %lld\n", depth, (s64)depth << 40

__device__ __noinline__ void nested(int depth) {
  if (depth > 0) nested(depth - 1);
  printf(NESTED);
}
__global__ void formats(int n, const char* word, int* returned) {
  printf(INTEGERS);
  returned[0] = printf(FLOATS);
  printf(STRINGS);
  nested(n - 1);
  returned[1] = printf("no arguments\n");
}
__global__ void crowd() { printf("block %u thread %02u\n", blockIdx.x, threadIdx.x); }

int main() {
  const int n = 3;
  const char word[] = "word";
  char *d_word = to_device(std::vector<char>(word, word + sizeof word)), line[200];
  int* returned = to_device(std::vector<int>{-9, -9});
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));

  FILE* captured = std::tmpfile();
  EQ(captured != nullptr, true);
  int real_stdout = dup(1);
  dup2(fileno(captured), 1);
  formats<<<1, 1>>>(n, d_word, returned);
  cudaError_t first = cudaDeviceSynchronize();
  crowd<<<2, 40>>>();
  cudaError_t second = cudaDeviceSynchronize();
  std::fflush(stdout);
  dup2(real_stdout, 1);
  CK(first);
  CK(second);

  std::vector<std::string> got, want;
  EQ(std::fseek(captured, 0, SEEK_SET), 0);
  while (std::fgets(line, sizeof line, captured)) got.emplace_back(line);
#define WANT(...) (std::snprintf(line, sizeof line, __VA_ARGS__), want.emplace_back(line))
  WANT(INTEGERS), WANT(FLOATS), WANT(STRINGS);
  for (int depth = 0; depth < n; depth++) WANT(NESTED);
  WANT("no arguments\n");
  for (int i = 0; i < 80; i++) WANT("block %d thread %02d\n", i / 40, i % 40);
  EQ(got.size(), want.size());
  std::sort(got.end() - 80, got.end());  // threads may print in any order
  for (size_t i = 0; i < want.size(); i++)
    if (got[i] != want[i]) return std::printf("got  %swant %s", got[i].c_str(), want[i].c_str()), 1;

  auto counts = to_host(returned, 2);  // the number of arguments, not of characters
  EQ(counts[0], 7);
  EQ(counts[1], 0);
  return ok();
}
