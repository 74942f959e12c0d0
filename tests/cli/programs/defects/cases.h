// Programs with one fault each, and their mended twins: `PROGRAM CASE [mended]`. A comment with the case's
// name marks the line that must be reported, and one with "and" before it the other line.
#pragma once

#include <cstdio>
#include <map>
#include <string>

using Cases = std::map<std::string, void (*)(bool mended)>;

template <class T = int>
T* unwritten(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

template <class T = int>
T* zeros(size_t count) {
  T* memory = unwritten<T>(count);
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

inline int run_case(const Cases& cases, int argc, char** argv) {
  const auto found = argc > 1 ? cases.find(argv[1]) : cases.end();
  if (found == cases.end()) return 2;
  found->second(argc > 2);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  return 0;
}
