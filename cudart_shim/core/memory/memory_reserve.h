// Host memory that is set aside, so that work under way can end in order when there is no more.
#pragma once

namespace softwarp::core {

// For before new work is accepted. Throws Error if the reserve has been spent, and cannot be had again.
void keep_memory_reserve();

}  // namespace softwarp::core
