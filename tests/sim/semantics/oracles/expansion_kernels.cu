// A kernel for each line of expansions.inc.
#include "expansions.h"

using namespace softwarp::oracle;

#define EXACT(name, T, on_device, on_host)                             \
  extern "C" __global__ void compute_##name(Sample* samples) {         \
    Sample& sample = samples[(blockIdx.x * blockDim.x) + threadIdx.x]; \
    OPERANDS(T, T, sample);                                            \
    sample.result = bits_of(on_device);                                \
  }
#define NEAR(name, T, on_device, exactly, ulps) EXACT(name, T, (on_device), )

#include "expansions.inc"
