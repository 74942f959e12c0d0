// The functions that nvcc's generated code calls. The toolkit declares them in crt/host_runtime.h and
// crt/device_functions.h, which only that code can include.
#pragma once

#include <cuda_runtime_api.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFatBinaryEnd(void** image);
void __cudaUnregisterFatBinary(void** image);
void __cudaRegisterFunction(void** image, const char* host_function, char* device_function, const char* name,
                            int thread_limit, uint3* tid, uint3* bid, dim3* block, dim3* grid,
                            int* warp_size);
void __cudaRegisterVar(void** image, char* host_variable, char* device_address, const char* name,
                       int is_external, size_t size, int is_constant, int is_global);
void __cudaRegisterManagedVar(void** image, void** host_pointer, char* device_address, const char* name,
                              int is_external, size_t size, int is_constant, int is_global);
char __cudaInitModule(void** image);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream);
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** args, size_t shared,
                               cudaStream_t stream);
}
// NOLINTEND(bugprone-reserved-identifier)
