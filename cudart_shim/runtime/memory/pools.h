// Where the program asks for memory to be. Both throw.
#pragma once

#include "cudart_shim/runtime/api.h"

namespace softwarp::runtime {

struct Home {
  core::Device& device;  // the first, for memory on the host
  memory::Kind kind;
};

void check_location(const cudaMemLocation& location);
Home home_of(const cudaMemLocation& location, cudaMemAllocationType type);

}  // namespace softwarp::runtime
