// PTX that the program loads itself.
#include "../../common/check.h"

static const char* const kSource = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .global .u32 total = 5;
.visible .entry add(.param .u32 amount) {
  .reg .b32 %r;
  ld.param.u32 %r, [amount];
  red.global.add.u32 [total], %r;
  ret;
}
.visible .entry idle() { ret; }
)";

static cudaError_t load(cudaLibrary_t* library, const char* source) {
  return cudaLibraryLoadData(library, source, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

int main() {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  unsigned count = 0;
  CK(load(&library, kSource));
  CK(cudaLibraryGetKernelCount(&count, library));
  EQ(count, 2);
  FAILS(cudaLibraryGetKernel(&kernel, library, "subtract"), cudaErrorSymbolNotFound);
  CK(cudaLibraryGetKernel(&kernel, library, "add"));
  int amount = 3;
  void* arguments[] = {&amount};
  CK(cudaLaunchKernel(static_cast<const void*>(kernel), dim3(2), dim3(5), arguments, 0, nullptr));
  void* total = nullptr;
  size_t size = 0;
  CK(cudaLibraryGetGlobal(&total, &size, library, "total"));
  EQ(size, 4);
  EQ(to_host(static_cast<int*>(total), 1)[0], 35);
  CK(cudaLibraryUnload(library));
  FAILS(load(&library, "this is not PTX"), cudaErrorInvalidPtx);
  return ok();
}
