// The driver API, beside the runtime in one process, with code from NVRTC and nvJitLink.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <string>
#include <thread>

#include "../../common/check.h"

#define CU(call) EQ(call, CUDA_SUCCESS)

constexpr const char* kKernels = R"(
  extern __device__ int twice(int);
  __device__ int bias = 5;
  extern "C" __global__ void fill(int* out, char step) { out[threadIdx.x] = twice(threadIdx.x * step) + bias; }
  extern "C" __global__ void sample(cudaTextureObject_t texture, float* out) { *out = tex2D<float>(texture, 1.5f, 0.5f); })";
constexpr const char* kTwice = "__device__ int twice(int x) { return 2 * x; }";

enum class Form : char { Ptx, Cubin, Lto };

std::string architecture() {
  cudaDeviceProp properties{};
  CK(cudaGetDeviceProperties(&properties, 0));
  return "-arch=sm_" + std::to_string((10 * properties.major) + properties.minor);
}

std::string compile(const std::string& source, Form form, const char* option = "-rdc=true") {
  nvrtcProgram program = nullptr;
  EQ(nvrtcCreateProgram(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const std::string target = architecture();
  const char* options[] = {target.c_str(), option, "-dlto"};
  EQ(nvrtcCompileProgram(program, form == Form::Lto ? 3 : 2, options), NVRTC_SUCCESS);
  size_t size = 0;
  (form == Form::Ptx     ? nvrtcGetPTXSize
   : form == Form::Cubin ? nvrtcGetCUBINSize
                         : nvrtcGetLTOIRSize)(program, &size);
  std::string code(size, '\0');
  (form == Form::Ptx     ? nvrtcGetPTX
   : form == Form::Cubin ? nvrtcGetCUBIN
                         : nvrtcGetLTOIR)(program, code.data());
  nvrtcDestroyProgram(&program);
  return code;
}

std::string link_with_nvjitlink(Form form) {
  const std::string target = architecture();
  const char* options[] = {target.c_str(), "-lto"};
  nvJitLinkHandle link = nullptr;
  EQ(nvJitLinkCreate(&link, form == Form::Lto ? 2 : 1, options), NVJITLINK_SUCCESS);
  for (const char* source : {kKernels, kTwice}) {
    const std::string code = compile(source, form);
    const auto type = form == Form::Ptx     ? NVJITLINK_INPUT_PTX
                      : form == Form::Cubin ? NVJITLINK_INPUT_CUBIN
                                            : NVJITLINK_INPUT_LTOIR;
    EQ(nvJitLinkAddData(link, type, code.data(), code.size(), "unit"), NVJITLINK_SUCCESS);
  }
  EQ(nvJitLinkComplete(link), NVJITLINK_SUCCESS);
  size_t size = 0;
  EQ(nvJitLinkGetLinkedCubinSize(link, &size), NVJITLINK_SUCCESS);
  std::string cubin(size, '\0');
  EQ(nvJitLinkGetLinkedCubin(link, cubin.data()), NVJITLINK_SUCCESS);
  nvJitLinkDestroy(&link);
  return cubin;
}

std::string link_with_driver() {
  CUlinkState link = nullptr;
  CU(cuLinkCreate(0, nullptr, nullptr, &link));
  std::string kernels = compile(kKernels, Form::Ptx);
  std::string twice = compile(kTwice, Form::Cubin);
  CU(cuLinkAddData(link, CU_JIT_INPUT_PTX, kernels.data(), kernels.size(), "kernels", 0, nullptr, nullptr));
  CU(cuLinkAddData(link, CU_JIT_INPUT_CUBIN, twice.data(), twice.size(), "twice", 0, nullptr, nullptr));
  void* image = nullptr;
  size_t size = 0;
  CU(cuLinkComplete(link, &image, &size));
  const std::string cubin(static_cast<char*>(image), size);
  CU(cuLinkDestroy(link));
  return cubin;
}

CUfunction function_in(const std::string& code, const char* name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CU(cuModuleLoadData(&module, code.data()));
  EQ(cuModuleGetFunction(&function, module, "missing"), CUDA_ERROR_NOT_FOUND);
  CU(cuModuleGetFunction(&function, module, name));
  return function;
}

void launch_fill(CUfunction fill, int* out, char step, CUstream stream = nullptr) {
  void* arguments[] = {static_cast<void*>(&out), &step};
  CU(cuLaunchKernel(fill, 1, 1, 1, 8, 1, 1, 0, stream, arguments, nullptr));
}

void contexts() {
  CUdeviceptr memory = 0;
  EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_NOT_INITIALIZED);
  CU(cuInit(0));
  EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
  CUcontext own = nullptr;
  CUcontext current = nullptr;
  CU(cuCtxCreate(&own, nullptr, 0, 0));
  std::thread([&] {
    CU(cuCtxGetCurrent(&current));
    EQ(current == nullptr, true);
    CU(cuCtxPushCurrent(own));
    CU(cuMemAlloc(&memory, 4));
  }).join();
  CU(cuMemFree(memory));
  EQ(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
  CU(cuCtxDestroy(own));

  // The runtime keeps the primary context, even one that the driver made current and then lets go.
  CU(cuDevicePrimaryCtxRetain(&own, 0));
  CU(cuCtxSetCurrent(own));
  const int* kept = to_device(std::vector{3});
  CU(cuDevicePrimaryCtxRelease(0));
  EQ(to_host(kept, 1)[0], 3);
  CU(cuCtxSetCurrent(nullptr));

  CK(cudaFree(nullptr));
  CK(cudaGetLastError());  // the driver's failures are not the runtime's
  CU(cuDevicePrimaryCtxRetain(&own, 0));
  CU(cuCtxGetCurrent(&current));
  EQ(current == own, true);
  CU(cuDevicePrimaryCtxRelease(0));
}

void every_kind_of_code(const std::string& whole) {
  int* out = device_zeros<int>(8);
  char step = 0;
  for (const std::string& code : {whole, link_with_driver(), link_with_nvjitlink(Form::Ptx),
                                  link_with_nvjitlink(Form::Cubin), link_with_nvjitlink(Form::Lto)}) {
    launch_fill(function_in(code, "fill"), out, ++step);
    EQ(to_host(out, 8)[7], (14 * step) + 5);
  }
  CUmodule module = nullptr;
  char log[200] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};  // NOLINT(performance-no-int-to-ptr)
  EQ(cuModuleLoadDataEx(&module, ".version 8.0\n.target sm_75\nnonsense", 2, options, values),
     CUDA_ERROR_INVALID_PTX);
  EQ(log[0] != '\0', true);
}

void packed_arguments_and_graphs(const std::string& code) {
  CUfunction fill = function_in(code, "fill");
  struct {
    int* out;
    char step;
  } packed{device_zeros<int>(8), 3};
  size_t size = sizeof(int*) + 1;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};  // NOLINT(performance-no-int-to-ptr)
  CU(cuLaunchKernel(fill, 1, 1, 1, 8, 1, 1, 0, nullptr, nullptr, extra));
  EQ(to_host(packed.out, 8)[1], 11);
  EQ(cuLaunchKernel(fill, 1, 1, 1, 2000, 1, 1, 0, nullptr, nullptr, extra), CUDA_ERROR_INVALID_VALUE);

  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec instance = nullptr;
  CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch_fill(fill, packed.out, 10, stream);
  CU(cuMemsetD16Async(reinterpret_cast<CUdeviceptr>(packed.out), 0x1234, 2, stream));
  CU(cuStreamEndCapture(stream, &graph));
  CU(cuGraphInstantiate(&instance, graph, 0));
  CK(cudaGraphLaunch(instance, stream));
  EQ(to_host(packed.out, 8)[0], 0x12341234);
  EQ(to_host(packed.out, 8)[1], 25);
}

void bytes_become_fractions_in_a_texture(const std::string& code) {
  const unsigned char texels[] = {0, 51, 102, 255};
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUDA_RESOURCE_DESC resource{};
  CU(cuArrayCreate(&resource.res.array.hArray, &shape));
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = texels;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = resource.res.array.hArray;
  copy.srcPitch = copy.WidthInBytes = copy.Height = 2;
  CU(cuMemcpy2D(&copy));
  CUDA_TEXTURE_DESC sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = CU_TR_ADDRESS_MODE_CLAMP;
  CUtexObject texture = 0;
  CU(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  auto* out = device_zeros<float>(1);
  void* arguments[] = {&texture, static_cast<void*>(&out)};
  CU(cuLaunchKernel(function_in(code, "sample"), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  EQ(bits(to_host(out, 1)[0]), bits(51.0F / 255));
}

void two_addresses_for_one_memory(const std::string& code) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  size_t size = 0;
  CU(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr range = 0;
  CU(cuMemCreate(&memory, size, &properties, 0));
  CU(cuMemAddressReserve(&range, 2 * size, 0, 0, 0));
  for (const CUdeviceptr half : {range, range + size}) CU(cuMemMap(half, size, 0, memory, 0));
  CU(cuMemRelease(memory));
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CU(cuMemSetAccess(range, 2 * size, &access, 1));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  launch_fill(function_in(code, "fill"), reinterpret_cast<int*>(range), 1);
  int value = 0;
  CU(cuMemcpyDtoH(&value, range + size + 4, 4));
  EQ(value, 7);
  CU(cuMemUnmap(range, 2 * size));
  CU(cuMemAddressFree(range, 2 * size));
}

void versions_of_functions() {
  void* function = nullptr;
  CUdriverProcAddressQueryResult status{};
  CU(cuGetProcAddress("cuCtxCreate", &function, 12050, 0, &status));
  EQ(function != nullptr && status == CU_GET_PROC_ADDRESS_SUCCESS, true);
  void* older = nullptr;
  CU(cuGetProcAddress("cuCtxCreate", &older, 11030, 0, &status));
  EQ(older != function, true);
  CUcontext context = nullptr;
  CU(reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(older)(&context, 0, 0));
  CU(cuCtxDestroy(context));
  CU(cuGetProcAddress("cuMemAllocAsync", &function, 11010, 0, &status));
  EQ(function == nullptr && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT, true);
  CU(cuGetProcAddress("cuNothing", &function, 12000, 0, &status));
  EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  CU(cuGetProcAddress("cuLaunchKernel", &older, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &status));
  CU(cuGetProcAddress("cuLaunchKernel", &function, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                      &status));
  EQ(older != function, true);
}

int run_file(const char* path) {
  int* out = device_zeros<int>(8);
  CUmodule module = nullptr;
  CUfunction fill = nullptr;
  if (const CUresult result = cuModuleLoad(&module, path); result != CUDA_SUCCESS) {
    const char* name = nullptr;
    CU(cuGetErrorName(result, &name));
    std::puts(name);
    return 1;
  }
  CU(cuModuleGetFunction(&fill, module, "fill"));
  launch_fill(fill, out, 1);
  std::printf("%d\n", to_host(out, 8)[7]);
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1) return run_file(argv[1]);
  contexts();
  const std::string whole = compile(std::string(kKernels) + kTwice, Form::Cubin, "-w");
  every_kind_of_code(whole);
  packed_arguments_and_graphs(whole);
  bytes_become_fractions_in_a_texture(whole);
  two_addresses_for_one_memory(whole);
  versions_of_functions();
  return ok();
}
