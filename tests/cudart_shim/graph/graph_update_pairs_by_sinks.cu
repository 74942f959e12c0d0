// Programming Guide, "Whole Graph Update": nodes are paired from the sink nodes, whose order is that in which
// they were added. Both graphs here add the sinks A, then B; only their predecessors are added in another
// order. A node that was disabled stays so (the same chapter, "Individual Node Enable").
#include <cstdio>

cudaGraph_t make(int* words, int value, bool swapped, cudaGraphNode_t* a) {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNode_t sinks[2], before[2];
  for (int i = 0; i < 2; ++i) {
    const cudaMemsetParams fill = {words + i, 0, unsigned(value), 4, 1, 1};
    cudaGraphAddMemsetNode(sinks + i, graph, nullptr, 0, &fill);
  }
  cudaGraphAddEmptyNode(before + swapped, graph, nullptr, 0);
  cudaGraphAddEmptyNode(before + !swapped, graph, nullptr, 0);
  cudaGraphAddDependencies(graph, before, sinks, nullptr, 2);
  *a = sinks[0];
  return graph;
}

int main() {
  int *words, got[2];
  cudaMalloc(&words, 8), cudaMemset(words, 0, 8);
  cudaGraphNode_t a, other;
  cudaGraphExec_t instance;
  cudaGraphInstantiate(&instance, make(words, 1, false, &a));
  cudaGraphNodeSetEnabled(instance, a, 0);
  cudaGraphExecUpdateResultInfo info;
  if (cudaGraphExecUpdate(instance, make(words, 2, true, &other), &info)) return 2;
  cudaGraphLaunch(instance, nullptr);
  cudaMemcpy(got, words, 8, cudaMemcpyDeviceToHost);
  if (got[0] != 0 || got[1] != 2) return printf("%d %d, not 0 2\n", got[0], got[1]), 1;
  puts("ok");
}
