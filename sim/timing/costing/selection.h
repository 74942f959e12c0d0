// The machine instructions that one PTX instruction becomes.
#pragma once

#include "sim/timing/costing/folding.h"
#include "sim/timing/costing/machine_code.h"

namespace softwarp::timing {

// The last one gives the result. Their waits, slots and pauses are left open.
std::vector<Step> select_steps(const ir::Function& function, uint32_t index, const Folding& folding,
                               const device::Profile& device);

}  // namespace softwarp::timing
