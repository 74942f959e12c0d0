// What a program can set and read back: advice on managed memory, and attributes of streams and launches.
#include "../../common/check.h"

static int range_attribute(cudaMemRangeAttribute attribute, const void* start, size_t size) {
  int value = 99;
  CK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, start, size));
  return value;
}

static void managed() {
  constexpr size_t kPart = 1 << 21;
  char* memory = nullptr;
  CK(cudaMallocManaged(&memory, 2 * kPart));
#if CUDART_VERSION >= 13000
  const cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
  CK(cudaMemPrefetchAsync(memory, kPart, {cudaMemLocationTypeHost, 0}, 0, nullptr));
#else
  const int device = 0;
  CK(cudaMemPrefetchAsync(memory, kPart, cudaCpuDeviceId, nullptr));
#endif
  CK(cudaMemAdvise(memory, 2 * kPart, cudaMemAdviseSetReadMostly, device));
  CK(cudaMemAdvise(memory + kPart, kPart, cudaMemAdviseUnsetReadMostly, device));
  CK(cudaMemAdvise(memory + kPart, kPart, cudaMemAdviseSetPreferredLocation, device));
  CK(cudaMemAdvise(memory, 2 * kPart, cudaMemAdviseSetAccessedBy, device));
  EQ(range_attribute(cudaMemRangeAttributeReadMostly, memory, kPart), 1);
  EQ(range_attribute(cudaMemRangeAttributeReadMostly, memory, kPart + 1), 0);
  EQ(range_attribute(cudaMemRangeAttributePreferredLocation, memory + kPart, 1), 0);
  EQ(range_attribute(cudaMemRangeAttributePreferredLocation, memory, 2 * kPart), cudaInvalidDeviceId);
  EQ(range_attribute(cudaMemRangeAttributeLastPrefetchLocation, memory, kPart), cudaCpuDeviceId);
  int users[2] = {};
  CK(cudaMemRangeGetAttribute(users, sizeof users, cudaMemRangeAttributeAccessedBy, memory, 2 * kPart));
  EQ(users[0] == 0 && users[1] == cudaInvalidDeviceId, true);
  CK(cudaFree(memory));
  CK(cudaMallocManaged(&memory, 2 * kPart));
  EQ(range_attribute(cudaMemRangeAttributeReadMostly, memory, kPart), 0);
}

__global__ void set(int* to) { *to = 1; }

static void attributes() {
  cudaDeviceProp properties;
  CK(cudaGetDeviceProperties(&properties, 0));
#if CUDART_VERSION < 13000
  int clock_rate = 0;
  CK(cudaDeviceGetAttribute(&clock_rate, cudaDevAttrClockRate, 0));
  EQ(properties.clockRate, clock_rate);
#endif
  int* data = device_zeros<int>(1024);
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  CK(cudaStreamCreateWithPriority(&first, 0, -1));
  CK(cudaStreamCreate(&second));
  cudaStreamAttrValue value = {};
  value.accessPolicyWindow = {data, 4096, 0.5F, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  CK(cudaStreamSetAttribute(first, cudaStreamAttributeAccessPolicyWindow, &value));
  value.accessPolicyWindow.num_bytes = size_t{1} + properties.accessPolicyMaxWindowSize;
  FAILS(cudaStreamSetAttribute(first, cudaStreamAttributeAccessPolicyWindow, &value), cudaErrorInvalidValue);
  CK(cudaStreamCopyAttributes(second, first));
  CK(cudaStreamGetAttribute(second, cudaStreamAttributeAccessPolicyWindow, &value));
  EQ(value.accessPolicyWindow.num_bytes, 4096);

  // A captured kernel takes its stream's priority.
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  size_t count = 1;
  CK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  set<<<1, 1, 0, first>>>(data);
  CK(cudaStreamEndCapture(first, &graph));
  CK(cudaGraphGetNodes(graph, &node, &count));
  CK(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributePriority, &value));
  EQ(value.priority, -1);

  cudaLaunchAttribute attribute = {};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t launch = {dim3(1 << 20), dim3(32), 0, first, &attribute, 1};
  FAILS(cudaLaunchKernelEx(&launch, set, data), cudaErrorCooperativeLaunchTooLarge);
  launch.gridDim = dim3(2);
  CK(cudaLaunchKernelEx(&launch, set, data));
  EQ(to_host(data, 1)[0], 1);
}

int main() {
  managed();
  attributes();
  return ok();
}
