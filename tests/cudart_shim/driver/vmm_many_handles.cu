// cuda.h, cuMemCreate: a handle that is not exported is no file. Allocators that grow (PyTorch's expandable
// segments, llama.cpp's pool, vLLM) hold one for every 2 to 20 MiB. 1024 is the usual soft limit on open
// files.
#include <cuda.h>
#include <sys/resource.h>
#include <cstdio>

int main() {
  rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 1024;
  setrlimit(RLIMIT_NOFILE, &limit);
  cudaFree(nullptr);
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  for (int i = 0; i < 2048; ++i) {  // 4 GiB
    CUmemGenericAllocationHandle handle;
    if (CUresult result = cuMemCreate(&handle, 2 << 20, &properties, 0))
      return printf("handle %d: error %d; fopen now %s\n", i, result,
                    fopen("/dev/null", "r") ? "works" : "fails"),
             1;
  }
  puts("ok");
}
