// How kernels and variables become known: nvcc's generated constructors, and softwarp.h.
#include <fatbinary_section.h>

#include "cudart_shim/core/modules/registry.h"
#include "cudart_shim/include/softwarp.h"
#include "cudart_shim/runtime/api.h"
#include "cudart_shim/runtime/launch/internal_api.h"
#include "support/io.h"

namespace softwarp::runtime {
namespace {

core::Image& image_of(void** handle) { return *reinterpret_cast<core::Image*>(handle); }

void register_assembly(const isa::Source& source) {
  reporting_as(cudaErrorInvalidSource, [&] { core::process_registry().add_assembly(source); });
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  void** handle = nullptr;
  api([&] {
    const auto& fatbin = *static_cast<const __fatBinC_Wrapper_t*>(wrapper);
    std::vector<const void*> objects;
    if (fatbin.version == FATBINC_LINK_VERSION && fatbin.filename_or_fatbins) {
      for (auto* const* object = static_cast<const void* const*>(fatbin.filename_or_fatbins); *object;
           ++object)
        objects.push_back(*object);
    }
    handle = reinterpret_cast<void**>(&core::process_registry().add_image(fatbin.data, std::move(objects)));
  });
  return handle;
}

void __cudaRegisterFatBinaryEnd(void** /*image*/) {}

void __cudaUnregisterFatBinary(void** image) {
  api([&] { core::process_registry().remove_image(image_of(image)); });
}

void __cudaRegisterFunction(void** image, const char* host_function, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  api([&] { core::process_registry().add_kernel(image_of(image), host_function, name); });
}

void __cudaRegisterVar(void** image, char* host_variable, char*, const char* name, int, size_t, int, int) {
  api([&] { core::process_registry().add_variable(image_of(image), host_variable, name); });
}

void __cudaRegisterManagedVar(void** image, void** host_pointer, char*, const char* name, int, size_t, int,
                              int) {
  api([&] { core::process_registry().add_managed_variable(image_of(image), host_pointer, name); });
}

// Called before the host first touches one of the image's managed variables.
char __cudaInitModule(void** image) {
  return api([&] { registry().bind_managed_variables(image_of(image)); }) == cudaSuccess ? 1 : 0;
}

cudaError_t softwarpRegisterFile(const char* path) {
  return api([&] {
    require(path != nullptr);
    register_assembly(reporting_as(cudaErrorFileNotFound, [&] { return isa::read_source(path); }));
  });
}

cudaError_t softwarpRegisterSource(const char* name, const char* source) {
  return api([&] {
    require(name && *name != '\0' && source);
    register_assembly({name, name, source});
  });
}

cudaError_t softwarpGetKernel(const void** kernel, const char* name) {
  return api([&] {
    require(name != nullptr);
    out(kernel) = core::process_registry().find_assembled(name);
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
