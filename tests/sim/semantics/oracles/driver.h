// Runs an oracle's kernels through the driver API.
#pragma once

#include <cuda.h>

#include <span>
#include <stdexcept>
#include <string>

namespace softwarp::oracle {

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

inline void start_cuda() {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
}

// The kernel gets the address of a copy of `memory`, which is then copied back.
template <class T>
void run_warps(CUmodule module, const std::string& name, size_t warps, std::span<T> memory) {
  CUfunction kernel = nullptr;
  CUdeviceptr base = 0;
  void* argument = &base;
  check(cuModuleGetFunction(&kernel, module, name.c_str()));
  check(cuMemAlloc(&base, memory.size_bytes()));
  check(cuMemcpyHtoD(base, memory.data(), memory.size_bytes()));
  check(cuLaunchKernel(kernel, warps, 1, 1, 32, 1, 1, 0, nullptr, &argument, nullptr));
  check(cuMemcpyDtoH(memory.data(), base, memory.size_bytes()));
  check(cuMemFree(base));
}

}  // namespace softwarp::oracle
