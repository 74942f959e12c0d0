// One rank's part in a group of calls: messages to and from its peers, and what it then does with them.
#pragma once

#include <nccl.h>

#include <optional>

#include "libraries/common/elements.h"
#include "libraries/nccl/channels.h"

namespace softwarp::libs::nccl {

// What a communicator's queued work needs, which may outlive it in a graph.
struct Member {
  Member(std::string name, int count, int own, int gpu)
      : channels(std::move(name), count, own, gpu), rank(own) {}

  Channels channels;
  int rank;
  std::atomic<bool> is_aborted = false;
  std::atomic<ncclResult_t> error = ncclSuccess;
  // Its exchanges run one at a time, and in the order of the calls, whatever their streams.
  std::atomic<bool> is_busy = false;
  std::atomic<uint64_t> submitted = 0, finished = 0;
};

struct Reduction {
  ncclRedOp_t operation;
  std::optional<Factor> scale = {};  // of this rank's terms
};

struct Call {
  struct Message {
    int peer;
    const void* address;
  };

  const char* name;
  Traffic traffic;
  ncclDataType_t type;
  size_t count;  // in each message
  int root = -1;
  std::vector<Message> sends = {}, receives = {};
  // Then what is received is combined in the order of the ranks, at the first message's address.
  std::optional<Reduction> reduction = {};
};

cudaDataType element_type_of(ncclDataType_t type);
// Combines the terms, which follow each other, into the first.
void combine(std::span<std::byte> terms, size_t count, ncclDataType_t type, ncclRedOp_t operation);

// Each run of it takes a copy. It never blocks, since its peers may need the same worker.
class Exchange {
 public:
  Exchange(std::shared_ptr<Member> member, std::vector<Call> calls, std::optional<uint64_t> turn)
      : member_(std::move(member)), calls_(std::move(calls)), turn_(turn) {}

  // True when it has ended.
  bool step();

 private:
  // It starts with a label, so that ranks which disagree get an error.
  struct Transfer {
    using Label = std::array<char, 128>;

    bool is_send;
    int peer;
    Queue* queue;
    Label label, seen;
    std::span<std::byte> bytes;
    size_t moved = 0;

    bool is_done() const { return moved == sizeof label + bytes.size(); }
    bool advance();
  };

  void start();
  bool advance_all();
  void finish();

  std::shared_ptr<Member> member_;
  std::vector<Call> calls_;
  std::optional<uint64_t> turn_;  // a graph's launches have none
  bool has_started_ = false;
  unsigned idle_steps_ = 0;
  std::vector<Transfer> transfers_;
  // For each call. Results are written last, since a call may work in place.
  std::vector<std::vector<std::byte>> scaled_, received_;
};

}  // namespace softwarp::libs::nccl
