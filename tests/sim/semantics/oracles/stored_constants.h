// Reads back what ptxas has folded, from the machine code of sm_75 to sm_90.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace softwarp::oracle {

// The constants that the cubin's kernels write with 32-bit global stores, by the offset in the store's
// address.
std::map<uint32_t, uint32_t> stored_constants(std::string_view cubin);

}  // namespace softwarp::oracle
