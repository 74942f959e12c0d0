// c = a + b with a kernel in the teaching ISA. Plain g++ builds this; nvcc is not involved.
#include <softwarp.h>

#include <numeric>

#include "../harness.h"

#ifndef KERNEL_FILE
#define KERNEL_FILE "kernels/vector_add.asm"
#endif

int main(int argc, char** argv) {
  const Benchmark benchmark("vector_add_isa", argc, argv);
  constexpr size_t kN = 128;  // as the kernel defines it
  std::vector<int> memory(3 * kN);
  std::iota(memory.begin(), memory.begin() + (2 * kN), 0);
  const DeviceArray device_memory(memory);

  const void* kernel = nullptr;
  check(softwarpRegisterFile(KERNEL_FILE));
  check(softwarpGetKernel(&kernel, "vector_add"));
  int* buffer = device_memory.data();
  void* argument = static_cast<void*>(&buffer);
  benchmark.run([&] { check(cudaLaunchKernel(kernel, dim3(kN / 32), dim3(32), &argument, 0, nullptr)); },
                [&] {
                  for (size_t i = 0; i < kN; ++i) memory[(2 * kN) + i] = memory[i] + memory[kN + i];
                });
  const std::vector<int> result = device_memory.to_host();
  std::printf("c = %d %d %d ... %d\n", result[2 * kN], result[(2 * kN) + 1], result[(2 * kN) + 2],
              result.back());
  return benchmark.compare(result, memory);
}
