// Two devices, and many host threads. It needs a machine with two GPUs that are peers.
#include <thread>

#include "../../common/check.h"

__device__ int visits;

__global__ void visit(int* value, int amount) {
  *value += amount;
  atomicAdd(&visits, 1);
}

// Each thread has a stream, memory and a graph of its own, on one of the devices.
static void work(int thread) {
  CK(cudaSetDevice(thread % 2));
  cudaStream_t stream = nullptr;
  CK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int round = 0; round < 20; round++) {
    int* value = nullptr;
    CK(cudaMallocAsync(&value, sizeof(int), stream));
    CK(cudaMemsetAsync(value, 0, sizeof(int), stream));
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t instance = nullptr;
    CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    visit<<<1, 1, 0, stream>>>(value, thread);
    CK(cudaStreamEndCapture(stream, &graph));
    CK(cudaGraphInstantiate(&instance, graph, 0));
    CK(cudaGraphLaunch(instance, stream));
    visit<<<1, 1, 0, stream>>>(value, round);
    CK(cudaGraphExecDestroy(instance));
    CK(cudaGraphDestroy(graph));
    int result = -1;
    CK(cudaMemcpyAsync(&result, value, sizeof result, cudaMemcpyDeviceToHost, stream));
    CK(cudaFreeAsync(value, stream));
    CK(cudaStreamSynchronize(stream));
    EQ(result, thread + round);
  }
  CK(cudaStreamDestroy(stream));
}

static void peers() {
  int* memory[2] = {};
  for (int device = 0; device < 2; device++) {
    CK(cudaSetDevice(device));
    memory[device] = to_device<int>({device + 1, 0});
    cudaPointerAttributes attributes;
    CK(cudaPointerGetAttributes(&attributes, memory[device]));
    EQ(attributes.device, device);
  }
  CK(cudaDeviceEnablePeerAccess(0, 0));
  FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  visit<<<1, 1>>>(memory[0], 10);
  CK(cudaMemcpyPeer(memory[1] + 1, 1, memory[0], 0, sizeof(int)));
  cudaMemcpy3DPeerParms back = {};
  back.srcPtr = make_cudaPitchedPtr(memory[1], 8, 8, 1);
  back.srcDevice = 1;
  back.dstPtr = make_cudaPitchedPtr(memory[0], 8, 8, 1);
  back.extent = make_cudaExtent(8, 1, 1);
  CK(cudaMemcpy3DPeer(&back));
  const std::vector<int> result = to_host(memory[0], 2);
  EQ((100 * result[0]) + result[1], 211);
}

int main() {
  std::vector<std::thread> threads;
  threads.reserve(7);
  for (int thread = 0; thread < 7; thread++) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
  // Each device has its own copy of a variable.
  for (int device = 0; device < 2; device++) {
    int count = 0;
    CK(cudaSetDevice(device));
    CK(cudaMemcpyFromSymbol(&count, visits, sizeof count));
    EQ_AT(device, count, (4 - device) * 40);
  }
  peers();
  return ok();
}
