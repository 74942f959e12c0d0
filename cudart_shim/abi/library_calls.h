// How our cuBLAS and cuRAND, which are libraries of their own, reach the core. Each gives a cudaError_t.
#pragma once

#include <cstdint>

namespace softwarp {

struct LibraryWork {
  const char* name;         // which lasts for good
  bool (*run)(void* data);  // false if the host runs out of memory
  void (*release)(void* data);
  void* data;
};

struct LibraryDevice {
  bool exists;
  bool has_fp8_products;
};

struct LibraryOperand {
  const void* address;
  uint64_t width, height, pitch;  // in bytes, but for the height
  bool is_written;
};

}  // namespace softwarp

extern "C" {
// Puts it into the stream or its capture. `release` is called in any case.
[[gnu::visibility("default")]] int softwarp_library_enqueue(void* stream, const softwarp::LibraryWork* work,
                                                            bool waits);
// For work that is running: where the host finds device memory. If there is none, the device has failed.
[[gnu::visibility("default")]] int softwarp_library_reach(const softwarp::LibraryOperand* operand,
                                                          void** host);
// Of a matrix, in any direction.
[[gnu::visibility("default")]] int softwarp_library_copy(const softwarp::LibraryOperand* to,
                                                         const softwarp::LibraryOperand* from, void* stream,
                                                         bool is_asynchronous);
// These two are about the current device.
[[gnu::visibility("default")]] int softwarp_library_device(softwarp::LibraryDevice* device);
[[gnu::visibility("default")]] int softwarp_library_synchronize();
// Why a call did nothing: because softwarp lacks it, or because a card would refuse it too.
[[gnu::visibility("default")]] void softwarp_library_lacks(const char* message);
[[gnu::visibility("default")]] void softwarp_library_refuses(const char* message);
}
