// What the programs about graphs share. Each step appends a digit to a number, which shows their order.
#pragma once

#include "../../common/check.h"

static __global__ void append(int* number, int digit) { *number = (*number * 10) + digit; }

// Launches it, and gives the number that it leaves when starting from 0.
inline int result_of(cudaGraphExec_t instance, int* number) {
  CK(cudaMemset(number, 0, sizeof(int)));
  CK(cudaGraphLaunch(instance, nullptr));
  return to_host(number, 1)[0];
}

inline cudaGraphExec_t instance_of(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t instance = nullptr;
  CK(cudaGraphInstantiate(&instance, graph, flags));
  return instance;
}

inline size_t node_count(cudaGraph_t graph) {
  size_t count = 0;
  CK(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}
