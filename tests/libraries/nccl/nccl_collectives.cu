// One thread drives three devices. The results are those that NCCL's manual defines.
#include <nccl.h>

#include <functional>

#include "../../common/check.h"

// A part is larger than what the queues between two ranks hold.
constexpr int kRanks = 3, kPart = 50000, kAll = kRanks * kPart;
static ncclComm_t comms[kRanks];
static cudaStream_t streams[kRanks];

static int given(int rank, int i) { return (i % 1000 * (rank + 1)) - rank; }
static int sum(int i) { return given(0, i) + given(1, i) + given(2, i); }

// Each rank's result starts as a copy of its input.
static void expect(int line, const std::function<ncclResult_t(int, int*, int*)>& call, int count,
                   const std::function<int(int, int)>& want) {
  int *in[kRanks], *out[kRanks];
  for (int rank = 0; rank < kRanks; ++rank) {
    std::vector<int> values(kAll);
    for (int i = 0; i < kAll; ++i) values[i] = given(rank, i);
    CK(cudaSetDevice(rank));
    in[rank] = to_device(values);
    out[rank] = to_device(values);
  }
  CK(ncclGroupStart());
  for (int rank = 0; rank < kRanks; ++rank) CK(call(rank, in[rank], out[rank]));
  CK(ncclGroupEnd());
  for (int rank = 0; rank < kRanks; ++rank) {
    CK(cudaSetDevice(rank));
    const std::vector<int> got = to_host(out[rank], count);
    for (int i = 0; i < count; ++i) check_eq(got[i], want(rank, i), "the result", i, line);
  }
}
#define EXPECT(call, count, want)                                                       \
  expect(                                                                               \
      __LINE__, [&](int r, [[maybe_unused]] int* in, int* out) { return call; }, count, \
      []([[maybe_unused]] int r, int i) { return want; })
#define ON comms[r], streams[r]

int main() {
  CK(ncclCommInitAll(comms, kRanks, nullptr));
  for (int rank = 0; rank < kRanks; ++rank) {
    CK(cudaSetDevice(rank));
    CK(cudaStreamCreate(&streams[rank]));
  }
  EXPECT(ncclAllReduce(out, out, kAll, ncclInt, ncclSum, ON), kAll, sum(i));
  EXPECT(ncclAllReduce(in, out, kAll, ncclInt, ncclAvg, comms[r], nullptr), kAll, sum(i) / kRanks);
  EXPECT(ncclReduce(in, out, kAll, ncclInt, ncclMax, 1, ON), kAll,
         r == 1 ? std::max(given(0, i), given(2, i)) : given(r, i));
  EXPECT(ncclReduceScatter(in, out, kPart, ncclInt, ncclSum, ON), kPart, sum((r * kPart) + i));
  EXPECT(ncclBroadcast(in, out, kAll, ncclInt, 2, ON), kAll, given(2, i));
  EXPECT(ncclAllGather(in, out, kPart, ncclInt, ON), kAll, given(i / kPart, i % kPart));
  EXPECT(ncclAlltoAll(in, out, kPart, ncclInt, ON), kAll, given(i / kPart, (r * kPart) + (i % kPart)));
  EXPECT(ncclScatter(in, out, kPart, ncclInt, 1, ON), kPart, given(1, (r * kPart) + i));
  // A ring, which only works because the calls of a group take place together, even in two streams.
  EXPECT((CK(ncclSend(in, kAll, ncclInt, (r + 1) % kRanks, ON)),
          ncclRecv(out, kAll, ncclInt, (r + 2) % kRanks, comms[r], cudaStreamPerThread)),
         kAll, given((r + 2) % kRanks, i));

  // Ranks 2 and 0 become ranks 0 and 1 of a new communicator, and rank 1 is alone in another.
  ncclComm_t parts[kRanks];
  CK(ncclGroupStart());
  for (int rank = 0; rank < kRanks; ++rank)
    CK(ncclCommSplit(comms[rank], rank % 2, -rank, &parts[rank], nullptr));
  CK(ncclGroupEnd());
  EXPECT(ncclBroadcast(in, out, kAll, ncclInt, 0, parts[r], streams[r]), kAll, given(r == 1 ? 1 : 2, i));
  for (ncclComm_t comm : comms) CK(ncclCommDestroy(comm));
  return ok();
}
