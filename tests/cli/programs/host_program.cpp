// Built by plain g++. Launches teaching-ISA kernels through softwarp.h, and a kernel in a plug-in.
#include <dlfcn.h>
#include <softwarp.h>

#include <string>

#include "tests/common/check.h"

namespace {

const void* kernel_called(const char* name) {
  const void* kernel = nullptr;
  CK(softwarpGetKernel(&kernel, name));
  return kernel;
}

template <class... Arguments>
cudaError_t launch(const void* kernel, dim3 grid, dim3 block, Arguments... arguments) {
  void* pointers[] = {static_cast<void*>(&arguments)...};
  return cudaLaunchKernel(kernel, grid, block, pointers, 0, nullptr);
}

void kernels_from_files(const std::string& folder) {
  for (const char* name : {"vector_add_params", "matmul_tiled", "reduction"})
    CK(softwarpRegisterFile((folder + "/" + name + ".asm").c_str()));
  constexpr int kN = 48;
  std::vector<int> integers(kN * kN);
  for (size_t i = 0; i < integers.size(); ++i) integers[i] = static_cast<int>(noise(i) % 21) - 10;
  const int* values = to_device(integers);

  int* sums = device_zeros<int>(101);
  CK(launch(kernel_called("vector_add_params"), 4, 32, values, values + 1, sums, 100));
  const std::vector<int> added = to_host(sums, 101);
  for (int i = 0; i <= 100; ++i) EQ_AT(i, added[i], i < 100 ? integers[i] + integers[i + 1] : 0);

  CK(launch(kernel_called("reduction"), 16, 128, values, sums + 100, 2000));
  int total = 0;
  for (int i = 0; i < 2000; ++i) total += integers[i];
  EQ(to_host(sums + 100, 1)[0], total);

  const float* matrix = to_device(std::vector<float>(integers.begin(), integers.end()));
  auto* square = device_zeros<float>(kN * kN);
  CK(launch(kernel_called("matmul_tiled"), dim3(3, 3), dim3(16, 16), matrix, matrix, square, kN));
  const std::vector<float> product = to_host(square, kN * kN);
  for (int i = 0; i < kN * kN; ++i) {
    int expected = 0;
    for (int k = 0; k < kN; ++k) expected += integers[(i / kN * kN) + k] * integers[(k * kN) + (i % kN)];
    EQ_AT(i, bits(product[i]), bits(static_cast<float>(expected)));
  }
}

void kernels_from_strings() {
  int* memory = device_zeros<int>(2);
  CK(softwarpRegisterSource("mark", "STORE 0 1"));
  const void* first = kernel_called("mark");
  CK(softwarpRegisterSource("mark", "STORE 1 2"));
  CK(launch(first, 1, 1, memory));
  CK(launch(kernel_called("MARK"), 1, 1, memory));
  const std::vector<int> marks = to_host(memory, 2);
  EQ((marks[0] * 10) + marks[1], 12);

  EQ(softwarpRegisterSource("typo", "STROE 0 1"), cudaErrorInvalidSource);
  EQ(softwarpRegisterFile("/no/such.asm"), cudaErrorFileNotFound);
  EQ(softwarpGetKernel(&first, "makr"), cudaErrorInvalidDeviceFunction);
  EQ(cudaLaunchKernel(kernel_called("mark"), 1, 1, nullptr, 0, nullptr), cudaErrorInvalidValue);
  EQ(launch(memory, 1, 1, memory), cudaErrorInvalidDeviceFunction);
  EQ(cudaGetLastError(), cudaErrorInvalidDeviceFunction);
}

// It shares our device, also when it is loaded a second time.
void kernel_from_plugin(const char* path) {
  int* value = to_device(std::vector{5});
  for (int round = 0; round < 2; ++round) {
    void* plugin = dlopen(path, RTLD_NOW);
    EQ(plugin != nullptr, true);
    CK(reinterpret_cast<int (*)(int*)>(dlsym(plugin, "twice_on_device"))(value));
    dlclose(plugin);
  }
  EQ(to_host(value, 1)[0], 20);
}

}  // namespace

int main(int argc, char** argv) {
  EQ(argc, 3);
  kernels_from_files(argv[1]);
  kernels_from_strings();
  kernel_from_plugin(argv[2]);
  return ok();
}
