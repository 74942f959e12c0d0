// mma.m8n8k4 with .f16: PTX ISA 9.7.14.5.1. Four lanes and those 16 further on share a product.
#pragma once

#include "sim/engine/program/op.h"

namespace softwarp::engine {

const Op* multiply_four(const Op* op, Warp& warp, LaneMask lanes);

}  // namespace softwarp::engine
