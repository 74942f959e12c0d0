// CUDA arrays, the copies that involve them, batches of copies, and the lives of texture objects.
#include <numeric>

#include "../../common/check.h"

static cudaArray_t shorts(size_t width, size_t height) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  cudaArray_t array = nullptr;
  CK(cudaMallocArray(&array, &format, width, height));
  return array;
}

static void shapes() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  const cudaChannelFormatDesc three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
  cudaDeviceProp properties;
  CK(cudaGetDeviceProperties(&properties, 0));
  cudaArray_t array = nullptr;
  FAILS(cudaMallocArray(&array, &three, 4, 4), cudaErrorInvalidChannelDescriptor);
  FAILS(cudaMallocArray(&array, &format, properties.maxTexture2D[0] + 1, 4), cudaErrorInvalidValue);
  FAILS(cudaMalloc3DArray(&array, &format, {4, 0, 4}), cudaErrorInvalidValue);
  FAILS(cudaMalloc3DArray(&array, &format, {4, 4, 5}, cudaArrayCubemap), cudaErrorInvalidValue);
  CK(cudaMalloc3DArray(&array, &format, {4, 0, 5}, cudaArrayLayered));
  cudaChannelFormatDesc found;
  cudaExtent size;
  unsigned flags = 0;
  CK(cudaArrayGetInfo(&found, &size, &flags, array));
  EQ((100 * size.width) + (10 * size.height) + size.depth, 405);
  EQ(flags, cudaArrayLayered);
  EQ(found.w, 8);
  CK(cudaFreeArray(array));
  CK(cudaFreeArray(nullptr));
}

static void copies() {
  short in[12];
  short out[2][3] = {};
  std::iota(in, in + 12, 0);
  cudaArray_t first = shorts(4, 3);
  cudaArray_t second = shorts(4, 3);
  CK(cudaMemcpy2DToArray(first, 0, 0, in, 8, 8, 3, cudaMemcpyHostToDevice));
  FAILS(cudaMemcpy2DToArray(first, 2, 0, in, 8, 8, 3, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy2DToArray(first, 0, 0, in, 8, 8, 3, cudaMemcpyDeviceToHost),
        cudaErrorInvalidMemcpyDirection);
  CK(cudaMemcpy2DArrayToArray(second, 0, 0, first, 2, 1, 4, 2));
  CK(cudaMemcpy2DFromArrayAsync(out, 6, second, 0, 0, 4, 2, cudaMemcpyDeviceToHost));
  CK(cudaDeviceSynchronize());
  EQ((100 * out[0][0]) + out[1][1], 510);

  // Positions and widths count texels in an array, but bytes behind a pointer.
  cudaMemcpy3DParms box = {};
  box.srcArray = first;
  box.srcPos = make_cudaPos(3, 2, 0);
  box.dstPtr = make_cudaPitchedPtr(out, 6, 3, 2);
  box.dstPos = make_cudaPos(4, 1, 0);
  box.extent = make_cudaExtent(1, 1, 1);
  box.kind = cudaMemcpyDeviceToHost;
  CK(cudaMemcpy3D(&box));
  EQ(out[1][2], 11);
}

static void batches() {
  cudaStream_t stream = nullptr;
  CK(cudaStreamCreate(&stream));
  int* values = device_zeros<int>(4);
  int on_stack[2] = {5, 6};
  void* to[2] = {values + 3, values};
  void* from[2] = {&on_stack[0], &on_stack[1]};
  size_t sizes[2] = {4, 4};
  size_t first = 0;
  cudaMemcpyAttributes attributes = {};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderDuringApiCall;
  cudaArray_t array = shorts(2, 2);
  cudaMemcpy3DBatchOp box = {{cudaMemcpyOperandTypePointer, {}}, {cudaMemcpyOperandTypeArray, {}}};
  box.src.op.ptr = {values, 6, 0, {}};

  box.dst.op.array.array = array;
  box.extent = make_cudaExtent(2, 2, 1);
  box.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
#if CUDART_VERSION >= 13000
  CK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
  CK(cudaMemcpy3DBatchAsync(1, &box, 0, stream));
#else
  size_t failed = 0;
  CK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, &failed, stream));
  CK(cudaMemcpy3DBatchAsync(1, &box, &failed, 0, stream));
#endif
  on_stack[0] = on_stack[1] = 0;
  CK(cudaMemcpy2DFromArray(on_stack, 4, array, 0, 0, 4, 2, cudaMemcpyDeviceToHost));
  EQ((10 * on_stack[0]) + on_stack[1], 65);
}

__global__ void fetch_late(const volatile int* flag, cudaTextureObject_t texture, int* out) {
  while (*flag == 0) {
  }
  *out = tex1Dfetch<int>(texture, 1);
}

static void objects() {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {to_device<int>({3, 4}), cudaCreateChannelDesc<int>(), 8};
  cudaTextureDesc sampling = {};
  sampling.addressMode[1] = cudaAddressModeBorder;
  cudaTextureObject_t texture = 0;
  CK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  struct {
    cudaResourceDesc resource;
    int after = 77;
  } guarded;
  cudaTextureDesc same;
  CK(cudaGetTextureObjectResourceDesc(&guarded.resource, texture));
  CK(cudaGetTextureObjectTextureDesc(&same, texture));
  EQ(guarded.resource.res.linear.sizeInBytes, 8);
  EQ(guarded.after, 77);
  EQ(same.addressMode[1], cudaAddressModeBorder);

  // A kernel that is under way can still use an object that has been destroyed.
  int* flag = nullptr;
  int* out = device_zeros<int>(1);
  CK(cudaMallocHost(&flag, sizeof(int)));
  *flag = 0;
  fetch_late<<<1, 1>>>(flag, texture, out);
  CK(cudaDestroyTextureObject(texture));
  *static_cast<volatile int*>(flag) = 1;
  EQ(to_host(out, 1)[0], 4);

  resource.res.linear.devPtr = out + 1;
  FAILS(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaErrorInvalidValue);
  resource = {};
  resource.res.array.array = shorts(4, 4);
  sampling.filterMode = cudaFilterModeLinear;
  FAILS(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaErrorInvalidFilterSetting);
}

int main() {
  shapes();
  copies();
  batches();
  objects();
  CK(cudaDeviceReset());
  copies();
  return ok();
}
