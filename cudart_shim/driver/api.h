// What the driver's entry points share. They are defined against the toolkit's own declarations.
//
// The two APIs have the same handles, and mostly the same enumerations and error numbers. So where the
// runtime has a function for the job, the driver's calls it.
#pragma once

#include <cuda.h>

#include "cudart_shim/runtime/handles.h"

namespace softwarp::driver {

using core::Status;
using runtime::handle_for;
using runtime::number_of;
using runtime::out;
using runtime::platform;
using runtime::registry;
using runtime::require;

inline void require(bool condition, CUresult otherwise) {
  require(condition, static_cast<cudaError_t>(otherwise));
}
inline void check(cudaError_t result) { require(result == cudaSuccess, result); }
CUresult from_runtime(cudaError_t result);

// Runs an entry point's body, which may return a result of the runtime's. No exception leaves it.
template <class Body>
CUresult api(Body body) noexcept {
  const runtime::CallFromDriver from_driver;
  return from_runtime(runtime::api(body));
}

template <class Body>
CUresult initialized(Body body) noexcept {
  return core::started_platform() ? api(body) : CUDA_ERROR_NOT_INITIALIZED;
}

// Throws unless it is one that has not been destroyed. Null means the current one.
core::Context live_context(CUcontext handle = nullptr);

// For what belongs to a device: the current context if it is that device's, or else the primary one.
inline CUcontext context_on(int ordinal) {
  const core::Context current = core::current_context();
  return handle_for<CUcontext>(
      current != 0 && core::ordinal_of(current) == ordinal ? current : core::primary_context(ordinal));
}

template <class Body>
CUresult in_context(Body body) noexcept {
  return initialized([&] {
    live_context();
    return body();
  });
}

// Makes a device's primary context, or another, the current one for a while.
class UsedContext {
 public:
  explicit UsedContext(core::Context context) { core::push_context(context); }
  static UsedContext of_device(CUdevice device) {
    return UsedContext(core::primary_context(platform().device(device).ordinal()));
  }
  ~UsedContext() { core::pop_context(); }
  UsedContext(const UsedContext&) = delete;
  UsedContext& operator=(const UsedContext&) = delete;
};

// Only a default stream needs a current context. Any other has its own.
template <class Body>
CUresult in_stream(CUstream stream, Body body) noexcept {
  if (core::current_context() != 0 || !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    return in_context(body);
  return initialized([&] {
    const UsedContext used = UsedContext::of_device(runtime::stream_of(stream)->device().ordinal());
    return body();
  });
}

// Between a handle, address, enumeration or structure of one API and its twin in the other.
template <class To, class From>
To as(From value) {
  if constexpr (std::is_pointer_v<To> && std::is_pointer_v<From>) {
    using Target = std::remove_cv_t<std::remove_pointer_t<To>>;
    using Origin = std::remove_cv_t<std::remove_pointer_t<From>>;
    if constexpr (requires { sizeof(Target) + sizeof(Origin); })
      static_assert(sizeof(Target) == sizeof(Origin));
    return std::bit_cast<To>(value);  // NOLINT(bugprone-bitwise-pointer-cast): the two APIs' twin types
  } else if constexpr (std::is_scalar_v<To> && !std::is_pointer_v<To>) {
    return static_cast<To>(value);
  } else {
    return std::bit_cast<To>(value);
  }
}

template <class... Parameters, class... Arguments>
CUresult forward(cudaError_t (*function)(Parameters...), Arguments... arguments) {
  CUstream stream = nullptr;
  [[maybe_unused]] const auto note_stream = [&]<class Argument>([[maybe_unused]] Argument argument) {
    if constexpr (std::is_same_v<Argument, CUstream>) stream = argument;
  };
  (note_stream(arguments), ...);
  return in_stream(stream, [&] { return function(as<Parameters>(arguments)...); });
}

// For what needs no context.
template <class... Parameters, class... Arguments>
CUresult forward_anywhere(cudaError_t (*function)(Parameters...), Arguments... arguments) {
  return initialized([&] { return function(as<Parameters>(arguments)...); });
}

// What every function of the real library does that we do not implement.
CUresult refuse(const char* name);

}  // namespace softwarp::driver
