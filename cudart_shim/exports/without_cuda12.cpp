// For a build that had no CUDA 12 toolkit.
#include "cudart_shim/abi/entry_points.h"

extern "C" const softwarp::EntryPoint softwarp_runtime_12[] = {{}};
