// Two processes add up their numbers, by a graph that runs twice. With "disagree" or "leave", the second does
// not do its part, and the first must get an error in place of a hang.
#include <nccl.h>
#include <unistd.h>

#include <string>

#include "../../common/check.h"

int main(int /*count*/, char** arguments) {
  constexpr int kCount = 100000;
  const std::string what = arguments[1];
  ncclUniqueId id;
  CK(ncclGetUniqueId(&id));
  const int rank = fork() == 0 ? 1 : 0;
  ncclComm_t comm;
  cudaStream_t stream;
  CK(cudaSetDevice(rank));
  CK(cudaStreamCreate(&stream));
  CK(ncclCommInitRank(&comm, 2, id, rank));
  float* x = to_device(std::vector<float>(kCount, 1.5F + static_cast<float>(rank)));
  if (rank == 1 && what == "leave") _exit(0);

  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CK(ncclAllReduce(x, x, rank == 1 && what == "disagree" ? 5 : kCount, ncclFloat, ncclSum, comm, stream));
  CK(cudaStreamEndCapture(stream, &graph));
  CK(cudaGraphInstantiate(&instance, graph));
  CK(cudaGraphLaunch(instance, stream));
  const cudaError_t first = cudaStreamSynchronize(stream);
  EQ(first == cudaSuccess, what == "agree");
  if (first == cudaSuccess) {
    CK(cudaGraphLaunch(instance, stream));
    for (const float sum : to_host(x, kCount)) EQ(bits(sum), bits(8.0F));
  }
  return rank == 0 ? ok() : 0;
}
