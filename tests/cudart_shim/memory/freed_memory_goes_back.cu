// Whichever way memory is freed, the host gets it back.
#include <fstream>

#include "../../common/check.h"

constexpr size_t kBytes = 96 << 20;

static bool is_small() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096 < kBytes;
}

template <class Free>
static void fill_and_free(void* memory, Free free) {
  CK(cudaMemset(memory, 1, kBytes));
  CK(cudaDeviceSynchronize());
  EQ(is_small(), false);
  CK(free(memory));
  CK(cudaDeviceSynchronize());
  EQ(is_small(), true);
}

int main() {
  void* memory = nullptr;
  CK(cudaMalloc(&memory, kBytes));
  fill_and_free(memory, cudaFree);
  CK(cudaMallocManaged(&memory, kBytes));
  fill_and_free(memory, cudaFree);
  CK(cudaMallocHost(&memory, kBytes));
  fill_and_free(memory, cudaFreeHost);
  CK(cudaMallocAsync(&memory, kBytes, nullptr));
  fill_and_free(memory, [](void* p) { return cudaFreeAsync(p, nullptr); });
  CK(cudaMalloc(&memory, kBytes));
  fill_and_free(memory, [](void* /*all goes*/) { return cudaDeviceReset(); });
  return ok();
}
