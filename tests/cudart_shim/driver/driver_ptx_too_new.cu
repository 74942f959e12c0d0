// PTX text whose .target is newer than the device: either the load fails or the kernel runs.
#include <cuda.h>
#include <cstdio>
int main() {
  cudaFree(nullptr);
  CUmodule module;
  CUfunction kernel;
  bool ok = cuModuleLoadData(&module,
                             ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k() { ret; }") ||
            (!cuModuleGetFunction(&kernel, module, "k") &&
             !cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  puts(ok ? "ok" : "FAILED");
  return !ok;
}
