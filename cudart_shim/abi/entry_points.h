// All that libsoftwarp-core.so exports. The layers over it hold no state and no C++ crosses between them.
#pragma once

namespace softwarp {

struct EntryPoint {
  const char* name;
  const void* address;
  bool is_supported;  // otherwise it only says that it is not
};
static_assert(sizeof(EntryPoint) == 24, "libcudart's jumps index the tables");

}  // namespace softwarp

// Sorted by name. The one after the last has a null name. In a library's table, that one has the address of a
// function that refuses any name which it is given.
extern "C" [[gnu::visibility("default")]] const softwarp::EntryPoint softwarp_runtime_13[];
extern "C" [[gnu::visibility("default")]] const softwarp::EntryPoint softwarp_runtime_12[];
extern "C" [[gnu::visibility("default")]] const softwarp::EntryPoint softwarp_driver[];
