// What all entry points share. They are defined against the toolkit's own declarations, so the compiler
// checks each signature.
#pragma once

#include <cuda_runtime_api.h>

#include <bit>
#include <type_traits>

#include "cudart_shim/core/process/process.h"
#include "support/io.h"

// A function whose newest form has the plain name in CUDA 13, and a suffix in CUDA 12.
#if CUDART_VERSION >= 13000
#define NEWEST(name, suffix) name
#else
#define NEWEST(name, suffix) name##suffix
#endif

namespace softwarp::runtime {

using core::require;
using core::Status;
using core::tell_user_once;

// For errors that only the runtime API has.
class RuntimeError : public std::exception {
 public:
  explicit RuntimeError(cudaError_t code) : code_(code) {}
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

inline void require(bool condition, cudaError_t otherwise) {
  if (!condition) throw RuntimeError(otherwise);
}

cudaError_t to_cuda(Status status);
// Tells the user about the exception being handled if it has a message, and makes it the thread's last error.
cudaError_t record_exception() noexcept;

// While one lives, failures do not become the thread's last error, and the runtime does not count as used.
class CallFromDriver {
 public:
  CallFromDriver();
  ~CallFromDriver();
  CallFromDriver(const CallFromDriver&) = delete;
  CallFromDriver& operator=(const CallFromDriver&) = delete;

  static bool is_under_way();

 private:
  cudaError_t kept_;
};

// Runs an entry point's body. No exception leaves it. The body may return a result that is no error, such
// as cudaErrorNotReady.
template <class Body>
cudaError_t api(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  } catch (...) {
    return record_exception();
  }
}

// Tells the user, the checker and the profile why the exception being handled refuses a launch, and throws
// its error.
[[noreturn]] void refuse_launch();

// For all that starts a kernel, or puts one into a graph.
template <class Step>
auto launching(Step step) {
  try {
    return step();
  } catch (...) {
    refuse_launch();
  }
}

// For a step that reads or writes the user's files: shows its InputError, and makes that `code`.
template <class Step>
auto reporting_as(cudaError_t code, Step step) {
  try {
    return step();
  } catch (const InputError& error) {
    tell_user(error.what());
    throw RuntimeError(code);
  }
}

// Where a call puts a result, or finds a structure.
template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline core::Platform& platform() { return core::process_platform(); }
inline core::Registry& registry() { return platform().registry(); }
// These two throw the device's error once the program has learnt that a kernel failed.
core::Device& device();
std::shared_ptr<core::Stream> stream_of(cudaStream_t handle);

constexpr size_t kLargestPitch = 0x7fffffff;

inline ir::Dim3 to_dim3(dim3 size) { return {size.x, size.y, size.z}; }

inline uint64_t number_of(const void* handle) { return std::bit_cast<uint64_t>(handle); }
template <class Handle = void*>
Handle handle_for(uint64_t number) {
  return std::bit_cast<Handle>(number);
}

}  // namespace softwarp::runtime
