// OpenMP offload by GCC (Debian's gcc-12-offload-nvptx). libgomp links PTX through the driver API.
#include <omp.h>
#include <stdio.h>

int main(void) {
  enum { N = 4096 };
  static int x[N];
  long sum = 0;
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  if (on_host) return puts("fell back to the host"), 1;
#pragma omp target teams distribute parallel for simd num_teams(4) map(from : x)
  for (int i = 0; i < N; i++) x[i] = 3 * i;
#pragma omp target teams distribute parallel for num_teams(4) map(to : x) map(tofrom : sum) reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += x[i];
  if (sum != 3L * N * (N - 1) / 2) return printf("sum %ld\n", sum), 1;
  return puts("ok"), 0;
}
