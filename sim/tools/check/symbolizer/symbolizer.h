// The C interface of libsoftwarp-symbolizer.so, which reads a host program's debug information with LLVM.
#pragma once

#include <cstdint>

namespace softwarp::check {

// Texts that are not known are empty, and such a line is 0.
using FrameVisitor = void (*)(void* data, const char* function, const char* file, uint32_t line);

}  // namespace softwarp::check

// Visits the function at an address of a file, after those that were inlined there.
extern "C" [[gnu::visibility("default")]] void softwarp_symbolize(const char* path, uint64_t address,
                                                                  softwarp::check::FrameVisitor visit,
                                                                  void* data);
