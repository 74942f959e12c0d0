// Zeroing a fresh allocation need not touch it.
#include <sys/resource.h>
#include <cstdio>
int main() {
  void* p;
  cudaMalloc(&p, 400 << 20), cudaMemset(p, 0, 400 << 20), cudaDeviceSynchronize();
  rusage use;
  getrusage(RUSAGE_SELF, &use);
  if (use.ru_maxrss > 100 << 10) return printf("peak %ld MB\n", use.ru_maxrss >> 10), 1;
  puts("ok");
}
