// cuda_runtime_api.h, cudaGetDriverEntryPointByVersion: cudaEnableDefault "is equivalent to
// cudaEnablePerThreadDefaultStream if the code is compiled with --default-stream per-thread".
#include <cuda.h>
#include <cstdio>

int main() {
  CUresult (*get_id)(CUstream, unsigned long long*);
  cudaFree(nullptr);
  cudaGetDriverEntryPointByVersion("cuStreamGetId", reinterpret_cast<void**>(&get_id), 12000,
                                   cudaEnableDefault);
  unsigned long long drivers, own;
  get_id(nullptr, &drivers);
  cudaStreamGetId(cudaStreamPerThread, &own);
  if (drivers != own) return puts("the function's stream 0 is not the per-thread stream"), 1;
  puts("ok");
}
