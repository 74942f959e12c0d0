// The C interface of libsoftwarp-jit.so, which holds LLVM and nothing that knows about GPUs.
#pragma once

#include <cstddef>

namespace softwarp::jit {

// The function that each module defines.
constexpr const char* kEntryName = "run_warp";

extern "C" {

// Takes what a call gives, or the reason why it failed.
struct BackendSink {
  void* context;
  void (*receive)(void* context, const char* bytes, size_t size);
};

// Any thread may call these at any time.
struct BackendApi {
  // From LLVM's intermediate language to an object file. Without optimising, that takes a third of the time.
  bool (*compile)(const char* module, size_t size, bool optimizes, BackendSink sink);
  // Gives a handle, or null.
  void* (*load)(const char* object, size_t size, void** entry, BackendSink sink);
  void (*unload)(void* handle);
};

[[gnu::visibility("default")]] const BackendApi* softwarp_jit_backend();
}

}  // namespace softwarp::jit
