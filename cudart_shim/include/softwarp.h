/* Runs kernels in softwarp's teaching ISA from a host program. Link with softwarp's libcudart.
 *
 *   const void* kernel;
 *   softwarpRegisterFile("vector_add.asm");
 *   softwarpGetKernel(&kernel, "vector_add");
 *   void* args[] = {&device_buffer};
 *   cudaLaunchKernel(kernel, dim3(4), dim3(32), args, 0, 0);
 */
#ifndef SOFTWARP_H
#define SOFTWARP_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every kernel in the file. One without a .kernel line is named after the file's stem. A name that
 * is registered again stands for the new kernel; handles to the old one stay valid.
 * Fails, with a message on stderr, with cudaErrorFileNotFound or cudaErrorInvalidSource. */
cudaError_t softwarpRegisterFile(const char* path);

/* The same for source text, with `name` in the place of the file's stem. */
cudaError_t softwarpRegisterSource(const char* name, const char* source);

/* Gives a handle for cudaLaunchKernel. Letter case does not matter.
 * Fails with cudaErrorInvalidDeviceFunction if no kernel has that name. */
cudaError_t softwarpGetKernel(const void** kernel, const char* name);

#ifdef __cplusplus
}
#endif

#endif
