// Module Management, with linking, and Library Management. A module is a library, and a function is a kernel.
#include "cudart_shim/driver/api.h"
#include "frontend/binary/embedded_ptx.h"

namespace softwarp::driver {
namespace {

// Options only tune a compiler, or ask for its logs. There is none, so only an error has anything to say.
class JitOptions {
 public:
  JitOptions(unsigned count, const CUjit_option* options, void** values) {
    require(count == 0 || (options && values));
    for (unsigned i = 0; i < count; ++i) values_[options[i]] = &values[i];
    if (values_.contains(CU_JIT_WALL_TIME)) *values_[CU_JIT_WALL_TIME] = nullptr;
    write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  }

  template <class Step>
  void logging(Step step) try {
    step();
  } catch (const core::Error& error) {
    write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error.what());
    throw;
  }

 private:
  void write(CUjit_option buffer, CUjit_option size, std::string_view message) {
    if (!values_.contains(buffer) || !values_.contains(size) || !*values_[buffer]) return;
    const auto room = static_cast<unsigned>(number_of(*values_[size]));
    auto* log = static_cast<char*>(*values_[buffer]);
    if (room != 0) log[message.copy(log, room - 1)] = '\0';
  }

  std::map<CUjit_option, void**> values_;
};

// Linking only gathers the PTX. Names are resolved when the result is loaded.
struct Link {
  JitOptions options;
  std::vector<std::string> texts = {};
  std::string result = {};

  void add(CUjitInputType type, std::string_view code) {
    options.logging([&] {
      if (type == CU_JIT_INPUT_NVVM)
        throw core::Error(Status::NotSupported, "the driver cannot link LTO-IR; use nvJitLink");
      if (type == CU_JIT_INPUT_LIBRARY)
        return;  // the device runtime, whose functions fail when they are called
      std::ranges::move(core::Image::ptx_in(code, platform().profile()), std::back_inserter(texts));
    });
  }
};

core::HandleTable<Link>& links() {
  static auto* const kLinks = new core::HandleTable<Link>;  // outlives static destructors
  return *kLinks;
}

std::string contents_of(const char* path) {
  require(path != nullptr);
  return runtime::reporting_as(cudaErrorFileNotFound, [&] { return read_file(path, kModuleSize); });
}

template <class Handle>
void load(Handle* handle, std::string code, JitOptions options) {
  std::optional<int> device;
  if constexpr (std::is_same_v<Handle, CUmodule>) device = core::ordinal_of(live_context());
  options.logging(
      [&] { out(handle) = handle_for<Handle>(registry().load_library(std::move(code), device)); });
}

}  // namespace

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* fname) {
  return in_context([&] { load(module, contents_of(fname), {0, nullptr, nullptr}); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned numOptions, CUjit_option* options,
                            void** optionValues) {
  return in_context([&] { load(module, core::Image::code_at(image), {numOptions, options, optionValues}); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* fatCubin) {
  return cuModuleLoadData(module, fatCubin);
}

CUresult cuModuleUnload(CUmodule hmod) {
  return initialized([&] {
    require(registry().is_module(number_of(hmod)), Status::NotPermitted);
    registry().unload_library(number_of(hmod));
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return initialized([&] {
    out(mode) = platform().settings().cuda.loads_eagerly ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
  });
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  return forward(cudaLibraryGetKernel, hfunc, hmod, name);
}
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule mod) {
  return forward(cudaLibraryGetKernelCount, count, mod);
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned numFunctions, CUmodule mod) {
  return forward(cudaLibraryEnumerateKernels, functions, numFunctions, mod);
}

CUresult cuModuleGetGlobal(CUdeviceptr* dptr, size_t* bytes, CUmodule hmod, const char* name) {
  return forward(cudaLibraryGetGlobal, dptr, bytes, hmod, name);
}

CUresult cuLinkCreate(unsigned numOptions, CUjit_option* options, void** optionValues,
                      CUlinkState* stateOut) {
  return in_context([&] {
    out(stateOut) = handle_for<CUlinkState>(
        links().add(std::make_shared<Link>(Link{{numOptions, options, optionValues}})));
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t size, const char*, unsigned,
                       CUjit_option*, void**) {
  return initialized(
      [&] { links().at(number_of(state))->add(type, {&out(static_cast<const char*>(data)), size}); });
}

CUresult cuLinkAddFile(CUlinkState state, CUjitInputType type, const char* path, unsigned, CUjit_option*,
                       void**) {
  return initialized([&] { links().at(number_of(state))->add(type, contents_of(path)); });
}

CUresult cuLinkComplete(CUlinkState state, void** cubinOut, size_t* sizeOut) {
  return initialized([&] {
    const std::shared_ptr<Link> link = links().at(number_of(state));
    link->result = binary::with_ptx("", link->texts);
    out(cubinOut) = link->result.data();
    if (sizeOut) *sizeOut = link->result.size();
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return initialized([&] { links().remove(number_of(state)); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* jitOptions,
                           void** jitOptionsValues, unsigned numJitOptions, CUlibraryOption*, void**,
                           unsigned) {
  return initialized(
      [&] { load(library, core::Image::code_at(code), {numJitOptions, jitOptions, jitOptionsValues}); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* fileName, CUjit_option* jitOptions,
                               void** jitOptionsValues, unsigned numJitOptions, CUlibraryOption*, void**,
                               unsigned) {
  return initialized(
      [&] { load(library, contents_of(fileName), {numJitOptions, jitOptions, jitOptionsValues}); });
}

CUresult cuLibraryUnload(CUlibrary library) { return forward_anywhere(cudaLibraryUnload, library); }
CUresult cuLibraryGetKernel(CUkernel* pKernel, CUlibrary library, const char* name) {
  return forward_anywhere(cudaLibraryGetKernel, pKernel, library, name);
}
CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary lib) {
  return forward_anywhere(cudaLibraryGetKernelCount, count, lib);
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned numKernels, CUlibrary lib) {
  return forward_anywhere(cudaLibraryEnumerateKernels, kernels, numKernels, lib);
}

CUresult cuLibraryGetGlobal(CUdeviceptr* dptr, size_t* bytes, CUlibrary library, const char* name) {
  return forward(cudaLibraryGetGlobal, dptr, bytes, library, name);
}

CUresult cuLibraryGetManaged(CUdeviceptr* dptr, size_t* bytes, CUlibrary library, const char* name) {
  return forward(cudaLibraryGetManaged, dptr, bytes, library, name);
}

CUresult cuLibraryGetModule(CUmodule* pMod, CUlibrary library) {
  return in_context([&] {
    registry().library_kernel_names(number_of(library));
    out(pMod) = as<CUmodule>(library);
  });
}

CUresult cuKernelGetFunction(CUfunction* pFunc, CUkernel kernel) {
  return forward(cudaGetKernel, pFunc, kernel);
}

CUresult cuKernelGetLibrary(CUlibrary* pLib, CUkernel kernel) {
  return initialized([&] { out(pLib) = handle_for<CUlibrary>(registry().library_of(kernel)); });
}

CUresult cuFuncGetModule(CUmodule* hmod, CUfunction hfunc) {
  return cuKernelGetLibrary(as<CUlibrary*>(hmod), as<CUkernel>(hfunc));
}

}  // extern "C"
}  // namespace softwarp::driver
