// Says who waits for what.
#pragma once

#include <string>

#include "sim/engine/grid/cluster.h"

namespace softwarp::engine {

// "at barrier 0 for the whole block". A path that is ready is taken to be spinning.
std::string describe_wait(Warp& warp, const Path& path);

// For clusters that can never go on.
std::string describe_deadlock(std::span<const Cluster* const> clusters);

}  // namespace softwarp::engine
