// PTX ISA 9.7.9.21 (cvt): widening a float to a double is exact, and ptxas folds cvt.f64.f32 of a NaN with
// its sign and payload. printf widens every float, so the usual NaN, 0x7fffffff, prints as "nan" on a card.
#include <cstdio>
#include <cstring>

__global__ void kernel(double* out, float zero) { *out = zero / (zero + zero); }

int main() {
  double* out;
  cudaMallocManaged(&out, 8);
  kernel<<<1, 1>>>(out, 0);
  cudaDeviceSynchronize();
  char text[16];
  snprintf(text, sizeof text, "%f", *out);
  if (strcmp(text, "nan") != 0) return printf("a float's NaN prints as %s\n", text), 1;
  puts("ok");
}
