// On a card a library call is kernels. So it is a kernel node, and may stand in a conditional body.
#include <cublas_v2.h>

#include "../../common/check.h"

__global__ void go_on_below(cudaGraphConditionalHandle condition, const float* x, float limit) {
  cudaGraphSetConditional(condition, *x < limit ? 1 : 0);
}

int main() {
  float* x = to_device(std::vector{1.0F});
  cudaStream_t stream;
  cublasHandle_t handle;
  CK(cudaStreamCreate(&stream));
  CK(cublasCreate(&handle));
  CK(cublasSetStream(handle, stream));

  cudaGraph_t graph;
  cudaGraphNode_t loop;
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  CK(cudaGraphCreate(&graph, 0));
  CK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  parameters.conditional.type = cudaGraphCondTypeWhile;
  parameters.conditional.size = 1;
  CK(cudaGraphAddNode(&loop, graph, nullptr, nullptr, 0, &parameters));
  cudaGraph_t body = parameters.conditional.phGraph_out[0];
  const float three = 3;
  CK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  CK(cublasSscal(handle, 1, &three, x, 1));
  go_on_below<<<1, 1, 0, stream>>>(parameters.conditional.handle, x, 100);
  CK(cudaStreamEndCapture(stream, &body));

  cudaGraphNode_t first;
  size_t count = 1;
  cudaGraphNodeType type;
  CK(cudaGraphGetRootNodes(body, &first, &count));
  CK(cudaGraphNodeGetType(first, &type));
  EQ(type, cudaGraphNodeTypeKernel);

  cudaGraphExec_t instance;
  CK(cudaGraphInstantiate(&instance, graph));
  CK(cudaGraphLaunch(instance, stream));
  EQ(bits(to_host(x, 1)[0]), bits(243.0F));
  return ok();
}
