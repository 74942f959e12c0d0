// Execution Control and Occupancy.
#include "cudart_shim/driver/kernel_arguments.h"

namespace softwarp::driver {
namespace {

cudaLaunchConfig_t configuration_of(const CUlaunchConfig* config) {
  const CUlaunchConfig& c = out(config);
  return {{c.gridDimX, c.gridDimY, c.gridDimZ},
          {c.blockDimX, c.blockDimY, c.blockDimZ},
          c.sharedMemBytes,
          c.hStream,
          as<cudaLaunchAttribute*>(c.attrs),
          c.numAttrs};
}

int attribute_of(CUfunction_attribute attribute, const void* function) {
  cudaFuncAttributes all{};
  check(cudaFuncGetAttributes(&all, function));
  const std::array<int64_t, CU_FUNC_ATTRIBUTE_MAX> in_order = {all.maxThreadsPerBlock,
                                                               static_cast<int64_t>(all.sharedSizeBytes),
                                                               static_cast<int64_t>(all.constSizeBytes),
                                                               static_cast<int64_t>(all.localSizeBytes),
                                                               all.numRegs,
                                                               all.ptxVersion,
                                                               all.binaryVersion,
                                                               all.cacheModeCA,
                                                               all.maxDynamicSharedSizeBytes,
                                                               all.preferredShmemCarveout,
                                                               all.clusterDimMustBeSet,
                                                               all.requiredClusterWidth,
                                                               all.requiredClusterHeight,
                                                               all.requiredClusterDepth,
                                                               all.nonPortableClusterSizeAllowed,
                                                               all.clusterSchedulingPolicyPreference};
  require(static_cast<size_t>(attribute) < in_order.size());
  return static_cast<int>(in_order[attribute]);
}

}  // namespace

extern "C" {

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** kernelParams, void** extra) {
  return in_stream(config ? config->hStream : nullptr, [&] {
    const cudaLaunchConfig_t configuration = configuration_of(config);
    return with_arguments(f, kernelParams, extra, [&](void** arguments) {
      return cudaLaunchKernelExC(&configuration, f, arguments);
    });
  });
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void** kernelParams, void** extra) {
  const CUlaunchConfig config{gridDimX,  gridDimY,       gridDimZ, blockDimX, blockDimY,
                              blockDimZ, sharedMemBytes, hStream,  nullptr,   0};
  return cuLaunchKernelEx(&config, f, kernelParams, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                   unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                                   unsigned sharedMemBytes, CUstream hStream, void** kernelParams) {
  return forward(cudaLaunchCooperativeKernel, f, dim3(gridDimX, gridDimY, gridDimZ),
                 dim3(blockDimX, blockDimY, blockDimZ), kernelParams, sharedMemBytes, hStream);
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void* userData) {
  return forward(cudaLaunchHostFunc, hStream, fn, userData);
}

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction hfunc) {
  return in_context([&] { out(pi) = attribute_of(attrib, hfunc); });
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  return forward(cudaFuncSetAttribute, hfunc, attrib, value);
}
CUresult cuFuncSetCacheConfig(CUfunction hfunc, CUfunc_cache config) {
  return forward(cudaFuncSetCacheConfig, hfunc, config);
}
CUresult cuFuncGetName(const char** name, CUfunction hfunc) {
  return hfunc ? forward(cudaFuncGetName, name, hfunc) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t* paramOffset, size_t* paramSize) {
  return forward(cudaFuncGetParamInfo, func, paramIndex, paramOffset, paramSize);
}

CUresult cuFuncLoad(CUfunction function) {
  return in_context([&] { registry().load(function, runtime::device().ordinal()); });
}

CUresult cuKernelGetAttribute(int* pi, CUfunction_attribute attrib, CUkernel kernel, CUdevice dev) {
  return initialized([&] {
    const UsedContext used = UsedContext::of_device(dev);
    out(pi) = attribute_of(attrib, kernel);
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attrib, int val, CUkernel kernel, CUdevice dev) {
  return forward_anywhere(cudaKernelSetAttributeForDevice, kernel, attrib, val, dev);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice dev) {
  return initialized([&] {
    const UsedContext used = UsedContext::of_device(dev);
    return cudaFuncSetCacheConfig(kernel, as<cudaFuncCache>(config));
  });
}

CUresult cuKernelGetName(const char** name, CUkernel hfunc) {
  return initialized([&] {
    const UsedContext used = UsedContext::of_device(0);
    require(hfunc != nullptr);
    return cudaFuncGetName(name, hfunc);
  });
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t* paramOffset, size_t* paramSize) {
  return initialized([&] {
    const UsedContext used = UsedContext::of_device(0);
    return cudaFuncGetParamInfo(kernel, paramIndex, paramOffset, paramSize);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, CUfunction func, int blockSize,
                                                              size_t dynamicSMemSize, unsigned flags) {
  return forward(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, numBlocks, func, blockSize,
                 dynamicSMemSize, flags);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize, dynamicSMemSize, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* dynamicSmemSize, CUfunction func, int numBlocks,
                                                 int blockSize) {
  return forward(cudaOccupancyAvailableDynamicSMemPerBlock, dynamicSmemSize, func, numBlocks, blockSize);
}

// The largest of the sizes that put the most threads on an SM.
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* minGridSize, int* blockSize, CUfunction func,
                                                   CUoccupancyB2DSize blockSizeToDynamicSMemSize,
                                                   size_t dynamicSMemSize, int blockSizeLimit,
                                                   unsigned flags) {
  return in_context([&] {
    require(blockSizeLimit >= 0);
    const int most = attribute_of(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, func);
    const int warp = static_cast<int>(platform().profile().warp_size);
    out(minGridSize) = out(blockSize) = 0;
    int most_threads = 0;
    for (int size = blockSizeLimit == 0 ? most : std::min(most, blockSizeLimit); size > 0;
         size = (size - 1) / warp * warp) {
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
          &blocks, func, size,
          blockSizeToDynamicSMemSize ? blockSizeToDynamicSMemSize(size) : dynamicSMemSize, flags));
      if (blocks * size <= most_threads) continue;
      most_threads = blocks * size;
      *blockSize = size;
      *minGridSize = blocks * static_cast<int>(platform().profile().sms);
    }
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* minGridSize, int* blockSize, CUfunction func,
                                          CUoccupancyB2DSize blockSizeToDynamicSMemSize,
                                          size_t dynamicSMemSize, int blockSizeLimit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(minGridSize, blockSize, func, blockSizeToDynamicSMemSize,
                                                   dynamicSMemSize, blockSizeLimit, 0);
}

CUresult cuOccupancyMaxActiveClusters(int* numClusters, CUfunction func, const CUlaunchConfig* config) {
  return in_context([&] {
    const cudaLaunchConfig_t configuration = configuration_of(config);
    return cudaOccupancyMaxActiveClusters(numClusters, func, &configuration);
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* clusterSize, CUfunction func, const CUlaunchConfig* config) {
  return in_context([&] {
    const cudaLaunchConfig_t configuration = configuration_of(config);
    return cudaOccupancyMaxPotentialClusterSize(clusterSize, func, &configuration);
  });
}

}  // extern "C"
}  // namespace softwarp::driver
