// A batch of Fourier transforms, as cuFFT's manual lays their data out.
#pragma once

#include "libraries/common/elements.h"

namespace softwarp::libs::cufft {

struct Transform {
  // The input or the output.
  struct Side {
    cudaDataType type;
    std::vector<int64_t> embedding =
        {};  // the sizes of the array that holds one transform; empty if it is packed
    int64_t stride = 1, distance = 0;
  };

  std::vector<int64_t> sizes;  // the last is the one that lies closest in memory
  int64_t batch;
  Side in, out;

  // Of a real transform's complex side, only the first half of the last dimension is stored.
  std::vector<int64_t> stored_sizes(const Side& side) const;
  // For work that is running. It is not normalised.
  void run(const void* input, void* output, bool is_inverse) const;
};

}  // namespace softwarp::libs::cufft
