// Graphs that are built node by node: their order, changes, memory, conditions and user objects.
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "graph_kernels.h"

using Nodes = std::vector<cudaGraphNode_t>;

static int* number = nullptr;

static cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  CK(cudaGraphCreate(&graph, 0));
  return graph;
}

static cudaKernelNodeParams one_thread(void* kernel, void** arguments) {
  return {kernel, dim3(1), dim3(1), 0, arguments, nullptr};
}

template <class... Arguments>
static cudaGraphNode_t add_kernel(cudaGraph_t graph, const Nodes& after, void (*kernel)(Arguments...),
                                  Arguments... values) {
  void* arguments[] = {static_cast<void*>(&values)...};
  const cudaKernelNodeParams parameters = one_thread(reinterpret_cast<void*>(kernel), arguments);
  cudaGraphNode_t node = nullptr;
  CK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &parameters));
  return node;
}

static cudaGraphNode_t add_digit(cudaGraph_t graph, const Nodes& after, int digit) {
  return add_kernel(graph, after, append, number, digit);
}

static void structure() {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t last = add_digit(graph, {}, 3);
  cudaGraphNode_t first = add_digit(graph, {}, 1);
  cudaGraphNode_t middle = add_digit(graph, {first}, 2);
  CK(cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  FAILS(cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1), cudaErrorInvalidValue);
  EQ(result_of(instance_of(graph), number), 123);

  cudaGraphNode_t from[3];
  cudaGraphNode_t to[3];
  size_t count = 3;
  CK(cudaGraphGetEdges(graph, from, to, nullptr, &count));
  EQ(count, 2);
  EQ(from[2] == nullptr && (from[0] == first) == (to[0] == middle), true);
  CK(cudaGraphGetRootNodes(graph, from, &count));
  EQ(count == 1 && from[0] == first, true);

  cudaGraphExec_t instance = nullptr;
  cudaGraphInstantiateParams outcome = {};
  CK(cudaGraphAddDependencies(graph, &last, &first, nullptr, 1));
  FAILS(cudaGraphInstantiateWithParams(&instance, graph, &outcome), cudaErrorInvalidValue);
  EQ(outcome.result_out, cudaGraphInstantiateInvalidStructure);
  CK(cudaGraphRemoveDependencies(graph, &last, &first, nullptr, 1));

  // A clone and a child are copies.
  cudaGraph_t clone = nullptr;
  cudaGraphNode_t twin = nullptr;
  cudaGraphNode_t child = nullptr;
  CK(cudaGraphClone(&clone, graph));
  CK(cudaGraphNodeFindInClone(&twin, middle, clone));
  CK(cudaGraphAddChildGraphNode(&child, graph, &last, 1, clone));
  CK(cudaGraphNodeFindInClone(&twin, first, clone));
  CK(cudaGraphDestroyNode(twin));
  EQ(result_of(instance_of(clone), number), 23);
  instance = instance_of(graph);

  char path[] = "/tmp/graphXXXXXX";
  close(mkstemp(path));
  CK(cudaGraphDebugDotPrint(graph, path, cudaGraphDebugDotFlagsVerbose));
  std::string dot;
  std::getline(std::ifstream(path), dot, '\0');
  unlink(path);
  EQ(dot.find("digraph") == 0 && dot.find("append") != std::string::npos, true);
  CK(cudaGraphDestroy(graph));
  EQ(result_of(instance, number), 123123);
}

static void kinds_of_node() {
  int* pinned = nullptr;
  CK(cudaMallocHost(&pinned, 2 * sizeof(int)));
  cudaEvent_t event = nullptr;
  CK(cudaEventCreate(&event));
  cudaGraph_t graph = new_graph();
  Nodes nodes(5);
  const cudaMemsetParams fill = {number, 0, 0x0102, 2, 2, 1};
  const cudaHostNodeParams host = {
      [](void* data) { static_cast<int*>(data)[1] = static_cast<int*>(data)[0] + 1; }, pinned};
  CK(cudaGraphAddMemsetNode(nodes.data(), graph, nullptr, 0, &fill));
  CK(cudaGraphAddMemcpyNode1D(&nodes[1], graph, nodes.data(), 1, pinned, number, sizeof(int),
                              cudaMemcpyDeviceToHost));
  CK(cudaGraphAddHostNode(&nodes[2], graph, &nodes[1], 1, &host));
  CK(cudaGraphAddEmptyNode(&nodes[3], graph, &nodes[1], 2));
  CK(cudaGraphAddEventRecordNode(&nodes[4], graph, &nodes[3], 1, event));
  CK(cudaGraphLaunch(instance_of(graph), cudaStreamPerThread));
  CK(cudaEventSynchronize(event));
  EQ(pinned[1], 0x01020103);

  cudaGraphNodeType type = cudaGraphNodeTypeCount;
  cudaMemsetParams same_fill;
  cudaMemcpy3DParms copy;
  CK(cudaGraphNodeGetType(nodes[4], &type));
  EQ(type, cudaGraphNodeTypeEventRecord);
  CK(cudaGraphMemsetNodeGetParams(nodes[0], &same_fill));
  EQ((10 * same_fill.elementSize) + same_fill.width, 22);
  CK(cudaGraphMemcpyNodeGetParams(nodes[1], &copy));
  EQ(copy.extent.width == 4 && copy.dstPtr.ptr == pinned && copy.kind == cudaMemcpyDeviceToHost, true);
  FAILS(cudaGraphMemsetNodeGetParams(nodes[1], &same_fill), cudaErrorInvalidValue);
}

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) {
  }
}

static void changes() {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add_digit(graph, {}, 1);
  cudaGraphNode_t second = add_digit(graph, {first}, 2);
  cudaGraphExec_t instance = instance_of(graph);
  cudaKernelNodeParams parameters;
  CK(cudaGraphKernelNodeGetParams(second, &parameters));
  EQ(*static_cast<int*>(parameters.kernelParams[1]), 2);

  // A change reaches neither the graph nor a launch that is already queued.
  int* flag = nullptr;
  CK(cudaMallocHost(&flag, sizeof(int)));
  *flag = 0;
  CK(cudaMemset(number, 0, sizeof(int)));
  wait_for<<<1, 1>>>(flag);
  CK(cudaGraphLaunch(instance, nullptr));
  int digit = 7;
  void* arguments[] = {static_cast<void*>(&number), &digit};
  parameters.kernelParams = arguments;
  CK(cudaGraphExecKernelNodeSetParams(instance, second, &parameters));
  CK(cudaGraphLaunch(instance, nullptr));
  *static_cast<volatile int*>(flag) = 1;
  EQ(to_host(number, 1)[0], 1217);
  EQ(result_of(instance_of(graph), number), 12);
  CK(cudaGraphNodeSetEnabled(instance, first, 0));
  EQ(result_of(instance, number), 7);

  cudaGraph_t alike = new_graph();
  cudaGraphNode_t end = add_digit(alike, {add_digit(alike, {}, 8)}, 9);
  cudaGraphExecUpdateResultInfo outcome;
  CK(cudaGraphExecUpdate(instance, alike, &outcome));
  EQ(result_of(instance, number), 9);
  CK(cudaGraphNodeSetEnabled(instance, first, 1));
  EQ(result_of(instance, number), 89);
  add_digit(alike, {end}, 0);
  FAILS(cudaGraphExecUpdate(instance, alike, &outcome), cudaErrorGraphExecUpdateFailure);
  EQ(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
  cudaGraph_t other = new_graph();
  cudaGraphNode_t start = add_digit(other, {}, 1);
  CK(cudaGraphAddEmptyNode(&end, other, &start, 1));
  FAILS(cudaGraphExecUpdate(instance, other, &outcome), cudaErrorGraphExecUpdateFailure);
  EQ(outcome.result == cudaGraphExecUpdateErrorNodeTypeChanged && outcome.errorNode == end, true);
  EQ(result_of(instance, number), 89);
}

__global__ void assign(int* to, int value) { *to = value; }

static void memory() {
  cudaMemAllocNodeParams request = {};
  request.poolProps.allocType = cudaMemAllocationTypePinned;
  request.poolProps.location = {cudaMemLocationTypeDevice, 0};
  request.bytesize = 1 << 21;
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  CK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &request));
  int* kept = static_cast<int*>(request.dptr);
  add_kernel(graph, {node}, assign, kept, 42);
  cudaGraphExec_t instance = instance_of(graph);
  CK(cudaGraphLaunch(instance, nullptr));
  EQ(to_host(kept, 1)[0], 42);
  FAILS(cudaGraphLaunch(instance, nullptr), cudaErrorInvalidValue);
  CK(cudaFreeAsync(kept, nullptr));
  CK(cudaGraphLaunch(instance, nullptr));

  cudaGraph_t freeing = new_graph();
  FAILS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, number), cudaErrorInvalidValue);
  CK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, kept));
  FAILS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, kept), cudaErrorInvalidValue);
  CK(cudaGraphLaunch(instance_of(freeing), nullptr));
  CK(cudaGraphExecDestroy(instance));
  instance = instance_of(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  for (int i = 0; i < 3; i++) CK(cudaGraphLaunch(instance, nullptr));
  CK(cudaGraphExecDestroy(instance));
  CK(cudaGraphDestroy(graph));
  EQ(to_host(kept, 1)[0], 42);

  u64 bytes = 0;
  CK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &bytes));
  EQ(bytes >= request.bytesize, true);
  CK(cudaFree(kept));
  CK(cudaDeviceGraphMemTrim(0));
  CK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &bytes));
  EQ(bytes, 0);
}

__global__ void continue_below(cudaGraphConditionalHandle handle, int* number, int limit) {
  cudaGraphSetConditional(handle, *number < limit);
}
__global__ void choose_by_size(cudaGraphConditionalHandle handle, int* number) {
  cudaGraphSetConditional(handle, *number < 10 ? 0 : *number < 1000 ? 1 : 9);
}

static cudaGraph_t* add_branch(cudaGraph_t graph, Nodes& after, cudaGraphConditionalNodeType type,
                               cudaGraphConditionalHandle handle, unsigned bodies) {
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  parameters.conditional = {handle, type, bodies, nullptr};
  cudaGraphNode_t node = nullptr;
  CK(cudaGraphAddNode(&node, graph, after.data(), nullptr, after.size(), &parameters));
  after = {node};
  return parameters.conditional.phGraph_out;
}

// do { append 1; switch (size) { case 0: append 2; case 1: append 3 } } while (number < 10000); if (0) 4 else
// 5
static void conditions() {
  cudaGraph_t graph = new_graph();
  cudaGraphConditionalHandle again = 0;
  cudaGraphConditionalHandle size = 0;
  cudaGraphConditionalHandle never = 0;
  CK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  CK(cudaGraphConditionalHandleCreate(&never, graph, 0, cudaGraphCondAssignDefault));
  Nodes outer;
  cudaGraph_t loop = add_branch(graph, outer, cudaGraphCondTypeWhile, again, 1)[0];
  CK(cudaGraphConditionalHandleCreate(&size, loop));
  Nodes inner = {add_kernel(loop, {add_digit(loop, {}, 1)}, choose_by_size, size, number)};
  cudaGraph_t* cases = add_branch(loop, inner, cudaGraphCondTypeSwitch, size, 2);
  add_digit(cases[0], {}, 2);
  add_digit(cases[1], {}, 3);
  add_kernel(loop, inner, continue_below, again, number, 10000);
  cudaGraph_t* sides = add_branch(graph, outer, cudaGraphCondTypeIf, never, 2);
  add_digit(sides[0], {}, 4);
  add_digit(sides[1], {}, 5);
  cudaGraphExec_t instance = instance_of(graph);
  CK(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; i++) EQ_AT(i, result_of(instance, number), 121315);
}

static void user_objects() {
  static std::atomic<int> destroyed = 0;
  cudaUserObject_t object = nullptr;
  CK(cudaUserObjectCreate(
      &object, &destroyed, [](void* count) { ++*static_cast<std::atomic<int>*>(count); }, 1,
      cudaUserObjectNoDestructorSync));
  cudaGraph_t graph = new_graph();
  add_digit(graph, {}, 1);
  CK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  cudaGraphExec_t instance = instance_of(graph);
  CK(cudaGraphDestroy(graph));
  EQ(result_of(instance, number), 1);
  EQ(destroyed.load(), 0);
  CK(cudaGraphExecDestroy(instance));
  while (destroyed == 0) std::this_thread::yield();
}

int main() {
  number = device_zeros<int>(1);
  structure();
  kinds_of_node();
  changes();
  memory();
  conditions();
  user_objects();
  return ok();
}
