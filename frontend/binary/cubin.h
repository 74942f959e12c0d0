// What we take from a cubin, whose machine code we cannot run.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace softwarp::binary {

// Registers per thread, by kernel name. Throws InputError on damaged data.
std::map<std::string, int> read_register_counts(std::string_view cubin);

}  // namespace softwarp::binary
