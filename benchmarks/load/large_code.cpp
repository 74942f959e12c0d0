// Writes PTX that is large in one way, runs it, and checks its result. It prints the time from loading to
// that result, and the most memory that this has added.
#include <cuda_runtime_api.h>
#include <sys/resource.h>

#include <array>
#include <chrono>

#include "support/io.h"
#include "support/text.h"

namespace softwarp {
namespace {

// `pattern` once for each number below `count`, which stands in for each '#'.
std::string each(int count, std::string_view pattern) {
  std::string result;
  for (int i = 0; i < count; ++i) result += replace_all(pattern, "#", text("{}", i));
  return result;
}

// Its body starts with 1 in %one, and leaves its share of the result in %s.
std::string kernel(const std::string& body, std::string_view name = "k") {
  return text(
      ".entry {}(.param .u64 p) {{\n.reg .b64 %p, %d; .reg .b32 %s, %one; .reg .pred %q;\n"
      "ld.param.u64 %p, [p]; mov.u32 %one, %ntid.x; mov.u32 %s, 0;\n{}red.add.u32 [%p], %s;\n}}\n",
      name, body);
}

// In each, the result is the size.
std::string module_of(std::string_view shape, int size) {
  if (shape == "kernels")
    return each(size, kernel(each(100, "mul.lo.u32 %one, %one, %one;\n") + "mov.u32 %s, %one;\n", "k#"));
  if (shape == "name") return kernel(text("mov.u32 %s, {};\n", size), std::string(size, 'k'));
  if (shape == "registers") {
    return kernel(text(".reg .b32 %r<{}>;\n", size) + each(size, "mul.lo.u32 %r#, %one, %one;\n") +
                  each(size, "add.u32 %s, %s, %r#;\n"));
  }
  if (shape == "branches")
    return kernel(
        each(size, "setp.ne.u32 %q, %s, #; @%q bra L#;\nld.u32 %one, [%p]; add.u32 %s, %s, 1;\nL#:\n"));
  if (shape == "loops")
    return kernel(each(size, "L#: add.u32 %s, %s, %one; setp.le.u32 %q, %s, #; @%q bra L#;\n"));
  if (shape == "functions")
    return each(size, ".func (.reg .b32 y) f#(.reg .b32 x) { add.u32 y, x, 1; ret; }\n") +
           kernel(each(size, "call (%s), f#, (%s);\n"));
  if (shape == "table") {
    return text(".global .b8 t[] = {{{}1}};\n", each(size, "17, ")) +
           kernel(text("ld.global.u8 %s, [t + {0}]; mul.lo.u32 %s, %s, {0};\n", size));
  }
  if (shape == "recursion") {
    return ".func (.reg .b32 y) f(.reg .b32 x) { .reg .pred q; mov.u32 y, 0; setp.eq.u32 q, x, 0; @q ret;\n"
           "sub.u32 x, x, 1; call (y), f, (x); add.u32 y, y, 1; ret; }\n" +
           kernel(text("call (%s), f, ({});\n", size));
  }
  throw InputError("usage: large_code kernels|name|registers|branches|loops|functions|table|recursion SIZE");
}

void check(cudaError_t error) {
  if (error != cudaSuccess) throw InputError(cudaGetErrorName(error));
}

long most_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int measure(std::string_view shape, int size) {
  const std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n" + module_of(shape, size);
  void* sum = nullptr;
  if (shape == "recursion") check(cudaDeviceSetLimit(cudaLimitStackSize, 160 << 10));
  check(cudaMallocManaged(&sum, sizeof(int)));
  check(cudaMemset(sum, 0, sizeof(int)));
  const long before = most_kilobytes();
  const auto start = std::chrono::steady_clock::now();
  cudaLibrary_t library = nullptr;
  unsigned count = 0;
  check(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cudaLibraryGetKernelCount(&count, library));
  std::vector<cudaKernel_t> kernels(count);
  check(cudaLibraryEnumerateKernels(kernels.data(), count, library));
  std::array<void*, 1> arguments = {static_cast<void*>(&sum)};
  for (cudaKernel_t each_kernel : kernels)
    check(cudaLaunchKernel(each_kernel, 1, 1, arguments.data(), 0, nullptr));
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const bool is_right = *static_cast<int*>(sum) == size;
  print_output(text("{}: {:.3f} s, {} kB, for {} kB of PTX\n", is_right ? "ok" : "wrong", elapsed.count(),
                    most_kilobytes() - before, ptx.size() / 1000));
  return is_right ? 0 : 1;
}

}  // namespace
}  // namespace softwarp

int main(int argc, char** argv) try {
  return softwarp::measure(argc > 1 ? argv[1] : "registers",
                           static_cast<int>(softwarp::parse_integer(argc > 2 ? argv[2] : "").value_or(1000)));
} catch (const std::exception& error) {
  softwarp::tell_user(error.what());
  return 1;
}
