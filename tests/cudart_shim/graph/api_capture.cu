// Stream capture: what it records, and what it forbids.
#include <thread>

#include "graph_kernels.h"

static int* number = nullptr;
static cudaStream_t origin = nullptr;
static cudaStream_t other = nullptr;
static cudaEvent_t event = nullptr;

static cudaGraph_t end_capture() {
  cudaGraph_t graph = nullptr;
  CK(cudaStreamEndCapture(origin, &graph));
  return graph;
}

static void hand_over(cudaStream_t from, cudaStream_t to) {
  CK(cudaEventRecord(event, from));
  CK(cudaStreamWaitEvent(to, event));
}

static cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  CK(cudaStreamIsCapturing(stream, &status));
  return status;
}

static void recording() {
  int source = 1;
  CK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  CK(cudaMemcpyAsync(number, &source, sizeof source, cudaMemcpyHostToDevice, origin));
  hand_over(origin, other);
  EQ(status_of(other), cudaStreamCaptureStatusActive);
  append<<<1, 1, 0, other>>>(number, 2);
  CK(cudaLaunchHostFunc(origin, [](void* data) { ++*static_cast<int*>(data); }, &source));
  hand_over(other, origin);
  append<<<1, 1, 0, origin>>>(number, 3);
  cudaGraph_t graph = end_capture();
  EQ(status_of(other), cudaStreamCaptureStatusNone);
  EQ(node_count(graph), 4);
  EQ(to_host(number, 1)[0], 0);
  // Host memory is read at each launch.
  cudaGraphExec_t instance = instance_of(graph);
  EQ(result_of(instance, number), 123);
  EQ(result_of(instance, number), 223);

  // More can be captured into a graph, after nodes of one's choice.
  cudaGraphNode_t nodes[4];
  size_t count = 4;
  CK(cudaGraphGetNodes(graph, nodes, &count));
  CK(cudaStreamBeginCaptureToGraph(origin, graph, nodes, nullptr, 4, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, origin>>>(number, 4);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t same = nullptr;
  const cudaGraphNode_t* last = nullptr;
#if CUDART_VERSION >= 13000
  CK(cudaStreamGetCaptureInfo(origin, &status, nullptr, &same, &last, nullptr, &count));
#else
  CK(cudaStreamGetCaptureInfo(origin, &status, nullptr, &same, &last, &count));
#endif
  EQ(same == graph && count == 1 && last[0] != nodes[3], true);
  EQ(result_of(instance_of(end_capture()), number), 3234);
}

// More than the device has in all, but never much at once.
static void allocations() {
  size_t total = 0;
  CK(cudaMemGetInfo(nullptr, &total));
  CK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  for (int digit = 1; digit <= 6; digit++) {
    int* scratch = nullptr;
    CK(cudaMallocAsync(&scratch, total / 4, origin));
    CK(cudaMemcpyAsync(scratch, number, sizeof(int), cudaMemcpyDeviceToDevice, origin));
    append<<<1, 1, 0, origin>>>(scratch, digit);
    CK(cudaMemcpyAsync(number, scratch, sizeof(int), cudaMemcpyDeviceToDevice, origin));
    CK(cudaFreeAsync(scratch, origin));
  }
  cudaGraphExec_t instance = instance_of(end_capture());
  for (int i = 0; i < 2; i++) EQ_AT(i, result_of(instance, number), 123456);
}

template <class Mistake>
static void invalidates(cudaError_t error, Mistake mistake) {
  CK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  FAILS(mistake(), error);
  EQ(status_of(origin), cudaStreamCaptureStatusInvalidated);
  FAILS(cudaMemsetAsync(number, 0, 4, origin), cudaErrorStreamCaptureInvalidated);
  cudaGraph_t graph = nullptr;
  FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureInvalidated);
  EQ(graph == nullptr, true);
  CK(cudaStreamSynchronize(origin));
}

static cudaError_t allocate() {
  void* memory = nullptr;
  return cudaMalloc(&memory, 4);
}

static cudaError_t allocate_in_another_thread() {
  cudaError_t result = cudaSuccess;
  std::thread([&] { result = allocate(); }).join();
  return result;
}

static void mistakes() {
  cudaGraph_t graph = nullptr;
  FAILS(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal),
        cudaErrorStreamCaptureUnsupported);
  FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorIllegalState);
  invalidates(cudaErrorStreamCaptureUnsupported, [] { return cudaStreamSynchronize(origin); });
  invalidates(cudaErrorStreamCaptureUnsupported, cudaDeviceSynchronize);
  invalidates(cudaErrorStreamCaptureUnsupported, allocate);
  invalidates(cudaErrorStreamCaptureUnsupported, allocate_in_another_thread);
  invalidates(cudaErrorStreamCaptureImplicit, [] { return cudaMemsetAsync(number, 0, 4, cudaStreamLegacy); });
  invalidates(cudaErrorCapturedEvent, [] {
    CK(cudaEventRecord(event, origin));
    return cudaEventQuery(event);
  });
  invalidates(cudaErrorStreamCaptureIsolation, [] {
    CK(cudaEventRecord(event, other));
    return cudaStreamWaitEvent(origin, event);
  });

  CK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal));
  CK(allocate_in_another_thread());
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  CK(cudaThreadExchangeStreamCaptureMode(&mode));
  CK(allocate());
  CK(cudaThreadExchangeStreamCaptureMode(&mode));
  hand_over(origin, other);
  append<<<1, 1, 0, other>>>(number, 1);
  FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureUnjoined);
}

// An external event stays an event, which work outside the graph can order itself by.
static void external_events() {
  CK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed));
  CK(cudaStreamWaitEvent(origin, event, cudaEventWaitExternal));
  append<<<1, 1, 0, origin>>>(number, 2);
  CK(cudaEventRecordWithFlags(event, origin, cudaEventRecordExternal));
  cudaGraphExec_t instance = instance_of(end_capture());
  CK(cudaMemsetAsync(number, 0, sizeof(int), other));
  append<<<1, 1, 0, other>>>(number, 1);
  CK(cudaEventRecord(event, other));
  CK(cudaGraphLaunch(instance, origin));
  CK(cudaStreamWaitEvent(other, event));
  append<<<1, 1, 0, other>>>(number, 3);
  EQ(to_host(number, 1)[0], 123);
}

int main() {
  number = device_zeros<int>(1);
  CK(cudaStreamCreate(&origin));
  CK(cudaStreamCreate(&other));
  CK(cudaEventCreate(&event));
  recording();
  allocations();
  mistakes();
  external_events();
  return ok();
}
