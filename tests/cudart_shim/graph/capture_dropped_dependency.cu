// cuda_runtime_api.h, cudaStreamUpdateCaptureDependencies: "Nodes that are removed from the dependency set
// via this API do not result in cudaErrorStreamCaptureUnjoined if they are unreachable from the stream at
// cudaStreamEndCapture."
#include <cstdio>

__global__ void nothing() {}

int main() {
  cudaStream_t origin, side;
  cudaEvent_t event;
  cudaStreamCreate(&origin), cudaStreamCreate(&side), cudaEventCreate(&event);
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, origin), cudaStreamWaitEvent(side, event);
  nothing<<<1, 1, 0, side>>>();
  cudaEventRecord(event, side), cudaStreamWaitEvent(origin, event);  // joined
  cudaStreamUpdateCaptureDependencies(origin, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies);
  cudaGraph_t graph;
  if (cudaError_t error = cudaStreamEndCapture(origin, &graph)) return puts(cudaGetErrorName(error)), 1;
  puts("ok");
}
