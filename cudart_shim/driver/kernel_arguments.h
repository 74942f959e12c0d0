// A launch gives its arguments one by one, or packed.
#pragma once

#include "cudart_shim/driver/api.h"

namespace softwarp::driver {

// `extra` has them in one buffer, laid out as the kernel reads them.
inline std::vector<void*> arguments_in(CUfunction function, void** extra) {
  std::byte* buffer = nullptr;
  size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    require(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = out(static_cast<size_t*>(extra[1]));
  }
  const core::LoadedKernel loaded = registry().load(function, runtime::device().ordinal());
  std::vector<void*> arguments;
  for (const ir::Parameter& parameter : loaded.program->kernel().parameters) {
    require(buffer && parameter.offset + parameter.size <= size);
    arguments.push_back(buffer + parameter.offset);
  }
  return arguments;
}

template <class Use>
cudaError_t with_arguments(CUfunction function, void** parameters, void** extra, Use use) {
  if (!extra) return use(parameters);
  return use(runtime::launching([&] {
               require(!parameters);
               return arguments_in(function, extra);
             }).data());
}

}  // namespace softwarp::driver
