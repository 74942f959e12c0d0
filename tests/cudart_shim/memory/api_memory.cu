// Every kind of memory, and the copies between them: pitched, managed, pinned, registered and symbols.
#include "../../common/check.h"

__device__ int table[4] = {1, 2, 3, 4};
__device__ int* into_table = &table[2];
__constant__ int factor = 10;
__managed__ int visits = 5;

__global__ void scale(int* values) {
  values[threadIdx.x] = (values[threadIdx.x] * factor) + *into_table;
  atomicAdd(&visits, 1);
}

static void scale_in_place(int* values, cudaMemoryType type, int by) {
  cudaPointerAttributes attributes;
  CK(cudaPointerGetAttributes(&attributes, values + 1));
  EQ(attributes.type, type);
  for (int i = 0; i < 4; i++) values[i] = i;
  scale<<<1, 4>>>(values);
  CK(cudaDeviceSynchronize());
  for (int i = 0; i < 4; i++) EQ_AT(i, values[i], (i * by) + 3);
}

static void shared_with_the_host() {
  int* managed = nullptr;
  int* pinned = nullptr;
  int own[4];
  EQ(cudaMallocManaged(&managed, 0), cudaErrorInvalidValue);
  CK(cudaMallocManaged(&managed, sizeof own));
  CK(cudaMallocHost(&pinned, sizeof own));
  CK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  EQ(cudaHostRegister(own + 1, 4, 0), cudaErrorHostMemoryAlreadyRegistered);
  scale_in_place(managed, cudaMemoryTypeManaged, 10);
  scale_in_place(pinned, cudaMemoryTypeHost, 10);
  const int seven = 7;
  CK(cudaMemcpyToSymbol(factor, &seven, sizeof seven));
  scale_in_place(own, cudaMemoryTypeHost, 7);
  EQ(visits, 5 + 12);

  EQ(cudaFree(pinned), cudaErrorInvalidValue);
  EQ(cudaFreeHost(managed), cudaErrorInvalidValue);
  CK(cudaFree(managed));
  EQ(cudaFree(managed), cudaErrorInvalidValue);
  CK(cudaFreeHost(pinned));
  CK(cudaHostUnregister(own));
  EQ(cudaHostUnregister(own), cudaErrorHostMemoryNotRegistered);
}

static void symbols() {
  int two[2] = {};
  size_t size = 0;
  void* address = nullptr;
  CK(cudaMemcpyFromSymbol(two, table, sizeof two, sizeof(int)));
  EQ((two[0] * 10) + two[1], 23);
  EQ(cudaMemcpyFromSymbol(two, table, sizeof two, 3 * sizeof(int)), cudaErrorInvalidValue);
  EQ(cudaMemcpyFromSymbol(two, size, sizeof two), cudaErrorInvalidSymbol);
  CK(cudaGetSymbolSize(&size, table));
  EQ(size, 16);
  CK(cudaGetSymbolAddress(&address, table));
  CK(cudaMemset(address, 0, 4));
  CK(cudaMemcpyFromSymbol(two, table, sizeof two));
  EQ((two[0] * 10) + two[1], 2);
  CK(cudaMemcpyFromSymbol(two, visits, sizeof(int)));
  EQ(two[0], visits);
}

static void pitched() {
  char in[2][3][5];
  char out[2][3][5] = {};
  for (int i = 0; i < 30; i++) in[i / 15][i / 5 % 3][i % 5] = static_cast<char>(i);
  cudaPitchedPtr volume;
  CK(cudaMalloc3D(&volume, make_cudaExtent(5, 3, 2)));
  CK(cudaMemcpy2D(volume.ptr, volume.pitch, in, 5, 5, 6, cudaMemcpyHostToDevice));
  CK(cudaMemset2D(volume.ptr, volume.pitch, 99, 2, 5));
  EQ(cudaMemcpy2D(volume.ptr, volume.pitch, in, 4, 5, 6, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = volume;
  copy.srcPos = make_cudaPos(1, 1, 1);
  copy.dstPtr = make_cudaPitchedPtr(out, 5, 5, 3);
  copy.extent = make_cudaExtent(2, 2, 1);
  copy.kind = cudaMemcpyDefault;
  CK(cudaMemcpy3D(&copy));
  const char want[] = {99, 22, 0, 0, 0, 26, 27, 0};
  EQ(std::memcmp(out, want, sizeof want), 0);
}

static void limits() {
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  char* huge = nullptr;
  void* more = nullptr;
  CK(cudaMemGetInfo(&before, &total));
  EQ(cudaMalloc(&more, total + 1), cudaErrorMemoryAllocation);
  // Most of the card, whatever the host has.
  const size_t size = total / 4 * 3;
  CK(cudaMalloc(&huge, size));
  EQ(cudaMalloc(&more, size), cudaErrorMemoryAllocation);
  char last[2] = {};
  CK(cudaMemset(huge + size - 1, 42, 1));
  CK(cudaMemcpy(last, huge + size - 1, 1, cudaMemcpyDeviceToHost));
  EQ(last[0], 42);
  EQ(cudaMemcpy(last, huge + size - 1, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EQ(cudaMemcpy(last, huge, 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EQ(cudaFree(huge + 256), cudaErrorInvalidValue);
  CK(cudaFree(huge));
  CK(cudaMemGetInfo(&after, &total));
  EQ(after, before);
}

int main() {
  shared_with_the_host();
  symbols();
  pitched();
  limits();
  // A reset gives the variables their first values again.
  CK(cudaDeviceReset());
  int value = 0;
  CK(cudaMemcpyFromSymbol(&value, factor, sizeof value));
  EQ(value, 10);
  return ok();
}
