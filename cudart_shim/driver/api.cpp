// Error Handling, Initialization and Version Management.
#include "cudart_shim/driver/api.h"

#include <dlfcn.h>

#include "cudart_shim/core/process/error_log.h"
#include "cudart_shim/core/process/process.h"
#include "support/text.h"

namespace softwarp::driver {
namespace {

const char* name_of(CUresult code) {
  switch (code) {
#define ERROR_NAME(name) \
  case name: return #name;
#include "error_names.inc"
#undef ERROR_NAME
  }
  return nullptr;
}

}  // namespace

// The runtime has some finer names for an invalid value or handle.
CUresult from_runtime(cudaError_t result) {
  if (result == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  if (result == cudaErrorInvalidSymbol) return CUDA_ERROR_NOT_FOUND;
  const auto code = static_cast<CUresult>(result);
  return name_of(code) ? code : CUDA_ERROR_INVALID_VALUE;
}

CUresult refuse(const char* name) {
  return api([&] { throw core::Error(Status::NotSupported, text("{} is not supported", name)); });
}

extern "C" {

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  return api([&] { require(pStr && (*pStr = name_of(error))); });
}

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  return api([&] {
    require(pStr && (*pStr = name_of(error)));
    if (std::string_view(cudaGetErrorName(static_cast<cudaError_t>(error))).starts_with("cuda"))
      *pStr = cudaGetErrorString(static_cast<cudaError_t>(error));
  });
}

// The way into the driver's private functions, which we do not imitate. The compilers ask, and do without.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  Dl_info caller{};
  const std::string_view file =
      dladdr(__builtin_return_address(0), &caller) != 0 ? caller.dli_fname : "the program";
  return api([&] {
    const bool does_without = file.find("libnvrtc") != std::string_view::npos ||
                              file.find("libnvJitLink") != std::string_view::npos ||
                              file.find("libnvvm") != std::string_view::npos;
    throw core::Error(
        Status::NotSupported,
        does_without
            ? ""
            : text("{} needs the private functions of NVIDIA's driver, so it cannot run on softwarp", file));
  });
}

CUresult cuLogsRegisterCallback(CUlogsCallback callbackFunc, void* userData,
                                CUlogsCallbackHandle* callback_out) {
  return api([&] {
    require(callbackFunc != nullptr);
    const uint64_t handle = core::add_error_listener([=](std::string message) {
      callbackFunc(userData, CU_LOG_LEVEL_ERROR, message.data(), message.size());
    });
    if (callback_out) *callback_out = handle_for<CUlogsCallbackHandle>(handle);
  });
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle callback) {
  return api([&] { require(core::remove_error_listener(number_of(callback))); });
}

CUresult cuInit(unsigned Flags) {
  return api([&] {
    require(Flags == 0);
    core::process_platform();
  });
}

CUresult cuDriverGetVersion(int* driverVersion) {
  return api([&] {
    require(driverVersion != nullptr);
    *driverVersion = CUDA_VERSION;
  });
}

}  // extern "C"
}  // namespace softwarp::driver
