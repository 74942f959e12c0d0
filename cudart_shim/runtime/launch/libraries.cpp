// Library Management: code that the program loads itself.
#include <algorithm>

#include "cudart_shim/core/modules/registry.h"
#include "cudart_shim/runtime/api.h"
#include "support/io.h"

namespace softwarp::runtime {
namespace {

// Options only tune a compiler or ask for its log, and there is none.
void load(cudaLibrary_t* library, std::string code) {
  device();
  require(library != nullptr);
  *library = handle_for<cudaLibrary_t>(registry().load_library(std::move(code)));
}

cudaKernel_t kernel_in(cudaLibrary_t library, const std::string& name) {
  return handle_for<cudaKernel_t>(number_of(registry().library_kernel(number_of(library), name)));
}

}  // namespace

extern "C" {

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  return api([&] {
    require(code != nullptr);
    load(library, core::Image::code_at(code));
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* fileName, cudaJitOption*, void**,
                                    unsigned, cudaLibraryOption*, void**, unsigned) {
  return api([&] {
    require(fileName != nullptr);
    load(library, reporting_as(cudaErrorFileNotFound, [&] { return read_file(fileName, kModuleSize); }));
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return api([&] { registry().unload_library(number_of(library)); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* pKernel, cudaLibrary_t library, const char* name) {
  return api([&] { out(pKernel) = kernel_in(library, &out(name)); });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t lib) {
  return api([&] { out(count) = registry().library_kernel_names(number_of(lib)).size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned numKernels, cudaLibrary_t lib) {
  return api([&] {
    require(kernels != nullptr);
    const std::vector<std::string> names = registry().library_kernel_names(number_of(lib));
    for (size_t i = 0; i < std::min<size_t>(numKernels, names.size()); ++i)
      kernels[i] = kernel_in(lib, names[i]);
  });
}

cudaError_t cudaLibraryGetGlobal(void** dptr, size_t* bytes, cudaLibrary_t library, const char* name) {
  return api([&] {
    require(name && (dptr || bytes));
    const core::DeviceVariable variable =
        registry().library_variable(number_of(library), name, device().ordinal());
    if (dptr) *dptr = handle_for(variable.address);
    if (bytes) *bytes = variable.size;
  });
}

cudaError_t cudaLibraryGetManaged(void** dptr, size_t* bytes, cudaLibrary_t library, const char* name) {
  return api([&] {
    require(name != nullptr);
    const uint64_t address =
        registry().library_variable(number_of(library), name, device().ordinal()).address;
    require(platform().memory().find(address).value_or(memory::Allocation{}).kind == memory::Kind::Managed,
            Status::NotFound);
    return cudaLibraryGetGlobal(dptr, bytes, library, name);
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
