// One buffer of 2.2 MB is alive at a time, so resident memory stays flat under the checker too.
#include <sys/resource.h>
#include <cstdio>
#include <cstdlib>
int main() {
  const int rounds = 200;
  const size_t bytes = 2200000;
  for (int i = 0; i < rounds; ++i) {
    void* p;
    if (cudaMalloc(&p, bytes) != cudaSuccess) return printf("cudaMalloc failed in round %d\n", i), 1;
    cudaMemset(p, 1, bytes);
    cudaFree(p);
  }
  rusage use;
  getrusage(RUSAGE_SELF, &use);
  if (use.ru_maxrss > 100 << 10)
    return printf("peak %ld MB after %d rounds\n", use.ru_maxrss >> 10, rounds), 1;
  puts("ok");
}
