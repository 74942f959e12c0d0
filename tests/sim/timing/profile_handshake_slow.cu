// Two one-thread kernels in two streams pass a counter back and forth 40 times, on one worker.
#include <cstdio>
#include <cstdlib>
#include <ctime>
__global__ void play(volatile int* ball, int me, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    while (*ball != 2 * i + me) {
    }
    *ball = 2 * i + me + 1;
  }
}
int main() {
  const int rounds = 40;
  int* ball;
  cudaMalloc(&ball, 4), cudaMemset(ball, 0, 4), cudaDeviceSynchronize();
  for (int me = 0; me < 2; ++me) {
    cudaStream_t s;
    cudaStreamCreate(&s);
    play<<<1, 1, 0, s>>>(ball, me, rounds);
  }
  const cudaError_t error = cudaDeviceSynchronize();
  const double seconds = double(clock()) / CLOCKS_PER_SEC;
  if (error || seconds > 0.3) return printf("error %d, %.2f s of CPU\n", error, seconds), 1;
  puts("ok");
}
