// Breadth-first search of a random graph, one launch for each level: scattered reads, atomics and uneven
// loops.
#include <utility>

#include "../harness.h"

constexpr int kUnseen = -1;

// A vertex's edges are targets[firsts[v]] up to targets[firsts[v + 1]].
__global__ void expand(const int* firsts, const int* targets, int* depths, int* queue, int begin, int end,
                       int* tail) {
  const auto position = static_cast<int>(begin + (blockIdx.x * blockDim.x) + threadIdx.x);
  if (position >= end) return;
  const int vertex = queue[position];
  for (int edge = firsts[vertex]; edge < firsts[vertex + 1]; ++edge) {
    const int target = targets[edge];
    if (depths[target] == kUnseen && atomicCAS(&depths[target], kUnseen, depths[vertex] + 1) == kUnseen)
      queue[atomicAdd(tail, 1)] = target;
  }
}

static void search_on_host(const std::vector<int>& firsts, const std::vector<int>& targets,
                           std::vector<int>& depths) {
  std::fill(depths.begin(), depths.end(), kUnseen);
  std::vector<int> queue = {0};
  depths[0] = 0;
  for (size_t next = 0; next != queue.size();) {
    const int vertex = queue[next++];
    for (int edge = firsts[vertex]; edge < firsts[vertex + 1]; ++edge) {
      if (depths[targets[edge]] != kUnseen) continue;
      depths[targets[edge]] = depths[vertex] + 1;
      queue.push_back(targets[edge]);
    }
  }
}

int main(int argc, char** argv) {
  const Benchmark benchmark("bfs", argc, argv);
  const int n = benchmark.size(30'011, 1 << 20);
  std::vector<int> firsts = {0};
  for (const uint32_t word : random_words(n, 1))
    firsts.push_back(firsts.back() + 1 + static_cast<int>(word % 9));
  std::vector<int> targets;
  for (const uint32_t word : random_words(firsts.back(), 2)) targets.push_back(static_cast<int>(word % n));
  std::vector<int> depths(n);
  const DeviceArray device_firsts(firsts);
  const DeviceArray device_targets(targets);
  const DeviceArray device_depths(depths);
  const DeviceArray queue(depths);  // starts with vertex 0
  const DeviceArray tail(std::vector<int>(1));
  benchmark.run(
      [&] {
        check(cudaMemset(device_depths.data(), kUnseen, n * sizeof(int)));
        check(cudaMemset(device_depths.data(), 0, sizeof(int)));
        int end = 1;
        check(cudaMemcpy(tail.data(), &end, sizeof end, cudaMemcpyHostToDevice));
        for (int begin = 0; begin != end; begin = std::exchange(end, tail.to_host()[0])) {
          expand<<<blocks_for(end - begin, 128), 128>>>(device_firsts.data(), device_targets.data(),
                                                        device_depths.data(), queue.data(), begin, end,
                                                        tail.data());
        }
      },
      [&] { search_on_host(firsts, targets, depths); });
  return benchmark.compare(device_depths.to_host(), depths);
}
