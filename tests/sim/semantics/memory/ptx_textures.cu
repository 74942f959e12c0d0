// Texture fetches and surface accesses. Expected values follow the programming guide's "Texture Fetching".
#include <cuda_fp16.h>

#include <numeric>

#include "../../../common/check.h"

using Texture = cudaTextureObject_t;

// Texel (x, y, z) holds x + 10 y + 100 z + first.
static void fill(cudaArray_t array, cudaExtent size, float first = 0) {
  size = make_cudaExtent(size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1));
  std::vector<float> texels;
  for (size_t z = 0; z < size.depth; z++) {
    for (size_t y = 0; y < size.height; y++) {
      for (size_t x = 0; x < size.width; x++)
        texels.push_back(first + static_cast<float>(x + (10 * y) + (100 * z)));
    }
  }
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), size.width * sizeof(float), size.width, size.height);
  copy.dstArray = array;
  copy.extent = size;
  copy.kind = cudaMemcpyHostToDevice;
  CK(cudaMemcpy3D(&copy));
}

static cudaResourceDesc ramp(cudaExtent size, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {};
  CK(cudaMalloc3DArray(&resource.res.array.array, &format, size, flags));
  fill(resource.res.array.array, size);
  return resource;
}

template <class T>
static cudaResourceDesc buffer(const std::vector<T>& texels,
                               cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {to_device(texels), format, texels.size() * sizeof(T)};
  return resource;
}

static cudaTextureDesc sampling(cudaTextureAddressMode mode,
                                cudaTextureFilterMode filter = cudaFilterModePoint, bool normalized = false) {
  cudaTextureDesc description = {};
  std::fill_n(description.addressMode, 3, mode);
  description.filterMode = filter;
  description.normalizedCoords = normalized;
  description.borderColor[0] = -7;
  return description;
}

static Texture make(const cudaResourceDesc& resource, const cudaTextureDesc& description = {},
                    const cudaResourceViewDesc* view = nullptr) {
  Texture texture = 0;
  CK(cudaCreateTextureObject(&texture, &resource, &description, view));
  return texture;
}

template <class Fetch>
__global__ void run(Fetch fetch, float* out) {
  *out = static_cast<float>(fetch());
}

template <class Fetch>
static float evaluate(Fetch fetch) {
  static float* const kOut = device_zeros<float>(1);
  run<<<1, 1>>>(fetch, kOut);
  return to_host(kOut, 1)[0];
}

#define GIVES(expression, want) \
  EQ(bits(evaluate([=] __device__ { return expression; })), bits(static_cast<float>(want)))

static void addressing() {
  const cudaResourceDesc image = ramp({4, 2, 0});
  const Texture clamp = make(image, sampling(cudaAddressModeClamp));
  GIVES(tex2D<float>(clamp, 2.99F, 1), 12);
  GIVES(tex2D<float>(clamp, -3, 1e30F), 10);
  const Texture border = make(image, sampling(cudaAddressModeBorder));
  GIVES(tex2D<float>(border, 4, 0), -7);
  GIVES(tex2D<float>(border, 3.5F, -0.01F), -7);
  const Texture wrap = make(image, sampling(cudaAddressModeWrap, cudaFilterModePoint, true));
  GIVES(tex2D<float>(wrap, 1.25F, -0.25F), 11);
  const Texture mirror = make(image, sampling(cudaAddressModeMirror, cudaFilterModePoint, true));
  GIVES(tex2D<float>(mirror, 1.3F, -0.25F), 2);
  // Without normalized coordinates, wrapping means clamping.
  const Texture unnormalized = make(image, sampling(cudaAddressModeWrap));
  GIVES(tex2D<float>(unnormalized, 5, 0), 3);
}

static void filtering() {
  const Texture line = make(ramp({4, 0, 0}), sampling(cudaAddressModeClamp, cudaFilterModeLinear));
  GIVES(tex1D<float>(line, 1.75F), 1.25);
  GIVES(tex1D<float>(line, 0.5F + (77.1F / 256)), 77.0 / 256);  // weights have eight bits
  GIVES(tex1D<float>(line, 9), 3);
  const cudaResourceDesc image = ramp({4, 2, 0}, cudaArrayTextureGather);
  const Texture wrap = make(image, sampling(cudaAddressModeWrap, cudaFilterModeLinear, true));
  GIVES(tex2D<float>(wrap, 0, 0.5F), 6.5);
  const Texture border = make(image, sampling(cudaAddressModeBorder, cudaFilterModeLinear));
  GIVES(tex2D<float>(border, 4, 0.5F), -2);
  const Texture volume = make(ramp({2, 2, 2}), sampling(cudaAddressModeClamp, cudaFilterModeLinear));
  GIVES(tex3D<float>(volume, 1, 0.75F, 1.25F), 78);
  GIVES(tex2Dgather<float4>(border, 2, 1).x, 11);
  GIVES(tex2Dgather<float4>(border, 2, 1).y, 12);
  GIVES(tex2Dgather<float4>(border, 2, 1).z, 2);
  GIVES(tex2Dgather<float4>(border, 2, 1).w, 1);
}

static void formats() {
  const Texture words = make(buffer<int2>({{1, -2}, {3, -4}}));
  GIVES(tex1Dfetch<int2>(words, 1).y, -4);
  GIVES(tex1Dfetch<int2>(words, 2).x, 0);
  GIVES(tex1Dfetch<int2>(words, -1).x, 0);
  const cudaResourceDesc bytes = buffer<char4>({{-128, -127, 127, 5}});
  const Texture integers = make(bytes);
  GIVES(tex1Dfetch<char4>(integers, 0).y, -127);
  cudaTextureDesc as_floats = {};
  as_floats.readMode = cudaReadModeNormalizedFloat;
  const Texture fractions = make(bytes, as_floats);
  GIVES(tex1Dfetch<float4>(fractions, 0).x, -1);
  GIVES(tex1Dfetch<float4>(fractions, 0).z, 1);
  const Texture shorts = make(buffer<unsigned short>({13107}), as_floats);
  GIVES(tex1Dfetch<float>(shorts, 0), 0.2F);
  const Texture halves = make(buffer<unsigned short>({0xc100}, cudaCreateChannelDescHalf()));
  GIVES(tex1Dfetch<float>(halves, 0), -2.5);
  // 188 is half the light in sRGB, and alpha is linear.
  as_floats.sRGB = 1;
  const Texture colours = make(buffer<uchar4>({{188, 0, 0, 51}}), as_floats);
  GIVES(lroundf(100 * tex1Dfetch<float4>(colours, 0).x), 50);
  GIVES(tex1Dfetch<float4>(colours, 0).w, 0.2F);

  std::vector<float> rows(64);
  std::iota(rows.begin(), rows.end(), 0);
  cudaResourceDesc pitched = {};
  pitched.resType = cudaResourceTypePitch2D;
  pitched.res.pitch2D = {to_device(rows), cudaCreateChannelDesc<float>(), 3, 2, 32 * sizeof(float)};
  const Texture image = make(pitched, sampling(cudaAddressModeClamp));
  GIVES(tex2D<float>(image, 7, 1), 34);
}

static void layers_and_cubes() {
  const cudaTextureDesc clamp = sampling(cudaAddressModeClamp);
  const Texture lines = make(ramp({4, 0, 3}, cudaArrayLayered), clamp);
  GIVES(tex1DLayered<float>(lines, 1.5F, 2), 201);
  const cudaResourceDesc stack = ramp({4, 2, 3}, cudaArrayLayered);
  const Texture images = make(stack, sampling(cudaAddressModeClamp, cudaFilterModeLinear));
  GIVES(tex2DLayered<float>(images, 1, 1.5F, 1), 110.5);
  cudaResourceViewDesc view = {};
  view.format = cudaResViewFormatFloat1;
  view.width = 4, view.height = 2, view.depth = 3, view.firstLayer = 1, view.lastLayer = 2;
  const Texture upper = make(stack, clamp, &view);
  GIVES(tex2DLayered<float>(upper, 0, 0, 1), 200);

  const cudaResourceDesc faces = ramp({2, 2, 6}, cudaArrayCubemap);
  const Texture cube = make(faces, clamp);
  GIVES(texCubemap<float>(cube, 2, 1, -1), 1);
  GIVES(texCubemap<float>(cube, -2, -1, -1), 110);
  GIVES(texCubemap<float>(cube, 1, 2, -1), 201);
  GIVES(texCubemap<float>(cube, -1, -2, -1), 310);
  GIVES(texCubemap<float>(cube, 1, 1, 2), 401);
  GIVES(texCubemap<float>(cube, 1, -1, -2), 510);
  const Texture cubes = make(ramp({2, 2, 12}, cudaArrayCubemap | cudaArrayLayered), clamp);
  GIVES(texCubemapLayered<float>(cubes, 1, 1, 2, 1), 1001);
  // On the edge between +x and +z, halfway between texels 0 and 401.
  cudaTextureDesc seamless = sampling(cudaAddressModeClamp, cudaFilterModeLinear, true);
  seamless.seamlessCubemap = 1;
  const Texture smooth = make(faces, seamless);
  GIVES(texCubemap<float>(smooth, 1, 0.5F, 1), 200.5);
}

__device__ unsigned width_of(Texture texture, int level) {
  unsigned width = 0;
  asm("txq.level.width.b32 %0, [%1], %2;" : "=r"(width) : "l"(texture), "r"(level));
  return width;
}

__device__ float half_with_offset(Texture texture) {
  unsigned low = 0;
  asm("{ .reg .b32 high; tex.2d.v2.f16x2.f32 {%0, high}, [%1, {%2, %2}], {3, 1}; }"
      : "=r"(low)
      : "l"(texture), "f"(0.0F));
  return __half2float(__ushort_as_half(low));
}

static void mipmaps() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeMipmappedArray;
  CK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {8, 4, 0}, 99));
  cudaArray_t level = nullptr;
  for (int i = 0; i < 4; i++) {
    cudaExtent size;
    CK(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, i));
    CK(cudaArrayGetInfo(nullptr, &size, nullptr, level));
    EQ_AT(i, size.width, 8 >> i);
    fill(level, size, static_cast<float>(1000 * i));
  }
  FAILS(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, 4), cudaErrorInvalidValue);

  cudaTextureDesc description = sampling(cudaAddressModeClamp, cudaFilterModePoint, true);
  description.maxMipmapLevelClamp = 2;
  const Texture nearest = make(resource, description);
  GIVES(tex2DLod<float>(nearest, 0.9F, 0.9F, 0.8F), 1013);
  GIVES(tex2DLod<float>(nearest, 0.9F, 0.9F, 3), 2001);
  GIVES(tex2DGrad<float>(nearest, 0, 0, make_float2(0.5F, 0), make_float2(0, 0.25F)), 2000);
  GIVES(width_of(nearest, 1), 4);
  GIVES(half_with_offset(nearest), 13);
  description.mipmapFilterMode = cudaFilterModeLinear;
  description.disableTrilinearOptimization = 1;
  description.mipmapLevelBias = 1;
  const Texture between = make(resource, description);
  GIVES(tex2DLod<float>(between, 0, 0, 0.25F), 1250);
}

__global__ void draw(cudaSurfaceObject_t image, cudaSurfaceObject_t volume, cudaSurfaceObject_t counts) {
  surf2Dwrite(make_float2(-1, -2), image, 8, 1);
  surf2Dwrite(-3.0F, image, 400, -5, cudaBoundaryModeClamp);
  surf2Dwrite(-4.0F, image, 16, 0, cudaBoundaryModeZero);
  surf3Dwrite(-5.0F, volume, 4, 0, 1);
  asm volatile("sust.p.1d.b32.trap [%0, {1}], {40};" ::"l"(counts));
}

__global__ void count(cudaSurfaceObject_t counts) {
  asm volatile("sured.b.add.1d.u32.trap [%0, {4}], 2;" ::"l"(counts));
}

static cudaSurfaceObject_t surface_of(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface = 0;
  CK(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

static void surfaces() {
  const cudaResourceDesc pixels = ramp({4, 2, 0}, cudaArraySurfaceLoadStore);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
  cudaResourceDesc words = {};
  CK(cudaMallocArray(&words.res.array.array, &format, 2, 0, cudaArraySurfaceLoadStore));
  const cudaSurfaceObject_t image = surface_of(pixels);
  const cudaSurfaceObject_t volume = surface_of(ramp({2, 2, 2}, cudaArraySurfaceLoadStore));
  const cudaSurfaceObject_t layers =
      surface_of(ramp({2, 2, 3}, cudaArraySurfaceLoadStore | cudaArrayLayered));
  const cudaSurfaceObject_t counts = surface_of(words);
  draw<<<1, 1>>>(image, volume, counts);
  count<<<8, 50>>>(counts);
  const Texture seen = make(pixels);
  GIVES(tex2D<float>(seen, 3, 1), -2);
  GIVES(surf2Dread<float4>(image, 0, 0).w, -3);
  GIVES(surf2Dread<float>(image, 0, 1), 10);
  GIVES(surf2Dread<float>(image, 0, 2, cudaBoundaryModeZero), 0);
  GIVES(surf2Dread<unsigned char>(image, 7, 0), 0x3f);
  GIVES(surf3Dread<float>(volume, 4, 0, 1), -5);
  GIVES(surf2DLayeredread<float>(layers, 4, 1, 2), 211);
  GIVES(surf1Dread<unsigned>(counts, 4), 840);

  run<<<1, 1>>>([=] __device__ { return surf2Dread<float>(image, 16, 0); }, device_zeros<float>(1));
  EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

int main() {
  addressing();
  filtering();
  formats();
  layers_and_cubes();
  mipmaps();
  surfaces();
  return ok();
}
