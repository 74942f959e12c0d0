// Launches with clusters, and the driver's functions for tensor maps. Needs sm_90 and -lcuda.
#include <cuda.h>

#include "../../common/check.h"

#define READ(name)                                \
  [] {                                            \
    u32 value;                                    \
    asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                                 \
  }()

// Each block writes where it is, and which block has the next rank.
__device__ void introduce(u32* out) {
  __shared__ u32 number;
  number = (blockIdx.y * gridDim.x) + blockIdx.x;
  const u32 rank = READ("cluster_ctarank");
  const u32 size = READ("cluster_nctarank");
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  const u32* next;
  asm("mapa.u64 %0, %1, %2;" : "=l"(next) : "l"(&number), "r"((rank + 1) % size));
  out += 4 * number;
  out[0] = (100 * size) + rank;
  out[1] = (100 * READ("clusterid.y")) + READ("clusterid.x");
  out[2] = (100 * READ("nclusterid.x")) + (10 * READ("cluster_nctaid.y")) + READ("cluster_ctaid.y");
  out[3] = *next;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void any_size(u32* out) { introduce(out); }
__global__ void __cluster_dims__(2, 2, 1) fixed_size(u32* out) { introduce(out); }

struct Launch {
  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t config{};

  Launch(dim3 grid, dim3 cluster) {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    config = {grid, 1, 0, nullptr, &attribute, 1};
  }
  cudaError_t run(void (*kernel)(u32*), u32* out) const { return cudaLaunchKernelEx(&config, kernel, out); }
};

void expect_introductions(const u32* out, dim3 grid, dim3 cluster) {
  const std::vector<u32> got = to_host(out, 4 * grid.x * grid.y);
  for (u32 number = 0; number < grid.x * grid.y; ++number) {
    const u32 x = number % grid.x, y = number / grid.x, size = cluster.x * cluster.y;
    const u32 rank = (y % cluster.y * cluster.x) + (x % cluster.x), next = (rank + 1) % size;
    EQ_AT(number, got[4 * number], (100 * size) + rank);
    EQ_AT(number, got[(4 * number) + 1], (100 * (y / cluster.y)) + (x / cluster.x));
    EQ_AT(number, got[(4 * number) + 2], (100 * (grid.x / cluster.x)) + (10 * cluster.y) + (y % cluster.y));
    EQ_AT(number, got[(4 * number) + 3],
          ((y - (y % cluster.y) + (next / cluster.x)) * grid.x) + x - (x % cluster.x) + (next % cluster.x));
  }
}

void test_launches(u32* out) {
  any_size<<<dim3(3, 2), 1>>>(out);
  expect_introductions(out, {3, 2}, {1, 1});
  fixed_size<<<dim3(40, 20), 1>>>(out);
  expect_introductions(out, {40, 20}, {2, 2});
  CK(Launch({6, 4}, {3, 2}).run(any_size, out));
  expect_introductions(out, {6, 4}, {3, 2});

  FAILS(Launch(5, 2).run(any_size, out), cudaErrorInvalidClusterSize);
  FAILS(Launch(4, 4).run(fixed_size, out), cudaErrorInvalidClusterSize);
  FAILS(Launch(16, 16).run(any_size, out), cudaErrorInvalidClusterSize);
  CK(cudaFuncSetAttribute(any_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  CK(Launch(16, 16).run(any_size, out));
  expect_introductions(out, 16, 16);
  CK(cudaFuncSetAttribute(any_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 0));
}

void test_graph(u32* out) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CK(cudaStreamCreate(&stream));
  Launch launch({4, 3}, {2, 3});
  launch.config.stream = stream;
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CK(launch.run(any_size, out));
  CK(cudaStreamEndCapture(stream, &graph));
  CK(cudaGraphInstantiate(&instance, graph));
  CK(cudaGraphLaunch(instance, stream));
  expect_introductions(out, {4, 3}, {2, 3});
}

void test_queries() {
  int value = 0;
  CK(cudaDeviceGetAttribute(&value, cudaDevAttrClusterLaunch, 0));
  EQ(value, 1);
  cudaFuncAttributes attributes;
  CK(cudaFuncGetAttributes(&attributes, fixed_size));
  EQ((100 * attributes.requiredClusterWidth) + (10 * attributes.requiredClusterHeight) +
         attributes.requiredClusterDepth,
     221);
  FAILS(cudaFuncSetAttribute(fixed_size, cudaFuncAttributeRequiredClusterWidth, 4), cudaErrorNotPermitted);
  const Launch launch(8, 2);
  CK(cudaOccupancyMaxPotentialClusterSize(&value, any_size, &launch.config));
  EQ(value, 8);
  CK(cudaOccupancyMaxPotentialClusterSize(&value, fixed_size, &launch.config));
  EQ(value, 4);
  int blocks = 0, sms = 0;
  CK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, any_size, 1, 0));
  CK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  CK(cudaOccupancyMaxActiveClusters(&value, any_size, &launch.config));
  EQ(value > 0 && value <= blocks * sms / 2, true);
}

void test_entry_points() {
  void* function = nullptr;
  cudaDriverEntryPointQueryResult found;
  CK(cudaGetDriverEntryPointByVersion("cuDriverGetVersion", &function, 12000, cudaEnableDefault, &found));
  int version = 0, direct = 0;
  EQ(reinterpret_cast<decltype(&cuDriverGetVersion)>(function)(&version), CUDA_SUCCESS);
  EQ(cuDriverGetVersion(&direct), CUDA_SUCCESS);
  EQ(version == direct && version >= CUDART_VERSION, true);
  CK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 11080, cudaEnableDefault, &found));
  EQ(function == nullptr && found == cudaDriverEntryPointVersionNotSufficent, true);
  CK(cudaGetDriverEntryPointByVersion("cuNoSuchThing", &function, 12000, cudaEnableDefault, &found));
  EQ(function == nullptr && found == cudaDriverEntryPointSymbolNotFound, true);
  FAILS(cudaGetDriverEntryPointByVersion("cuInit", &function, 99000, cudaEnableDefault),
        cudaErrorInvalidValue);
  const char* name = nullptr;
  EQ(cuGetErrorName(CUDA_ERROR_INVALID_VALUE, &name), CUDA_SUCCESS);
  EQ(std::strcmp(name, "CUDA_ERROR_INVALID_VALUE"), 0);
}

void test_tensor_map_rules(u32* memory) {
  struct Request {
    void* address;
    u32 rank = 2;
    cuuint64_t sizes[2] = {64, 4}, stride = 256;
    cuuint32_t box[2] = {32, 2}, steps[2] = {1, 1};
    CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
    CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  };
  CUtensorMap map;
  const auto encode = [&](auto change) {
    Request r{memory};
    change(r);
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, r.rank, r.address, r.sizes, &r.stride,
                                  r.box, r.steps, CU_TENSOR_MAP_INTERLEAVE_NONE, r.swizzle,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, r.fill);
  };
  EQ(encode([](Request&) {}), CUDA_SUCCESS);
  EQ(cuTensorMapReplaceAddress(&map, memory + 4), CUDA_SUCCESS);
  EQ(cuTensorMapReplaceAddress(&map, memory + 1), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([&](Request& r) { r.address = memory + 2; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.rank = 0; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.sizes[1] = 0; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.stride = 264; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.box[0] = 3; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.box[1] = 257; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.steps[1] = 9; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.swizzle = CU_TENSOR_MAP_SWIZZLE_64B; }), CUDA_ERROR_INVALID_VALUE);
  EQ(encode([](Request& r) { r.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA; }),
     CUDA_ERROR_INVALID_VALUE);
}

int main() {
  u32* out = device_zeros<u32>(4 * 800);
  test_launches(out);
  test_graph(out);
  test_queries();
  test_entry_points();
  test_tensor_map_rules(out);
  return ok();
}
