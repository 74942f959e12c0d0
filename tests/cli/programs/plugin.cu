// A shared library with a kernel and a static CUDA runtime of its own.
__global__ void twice(int* value) { *value *= 2; }

extern "C" int twice_on_device(int* value) {
  twice<<<1, 1>>>(value);
  return cudaGetLastError();
}
