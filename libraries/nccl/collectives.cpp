// Each collective, as the messages that one rank sends and receives.
#include "libraries/nccl/nccl.h"

namespace softwarp::libs::nccl {
namespace {

using Messages = std::vector<Call::Message>;

// A call under construction.
struct Plan {
  Plan(const char* name, ncclComm_t own, size_t count, ncclDataType_t type, std::optional<int> root = {})
      : comm(out(own)), call{name, Traffic::Collective, type, count, root.value_or(-1)} {
    element_type_of(type);
    demand(!root || (*root >= 0 && *root < comm.ranks), "the root or peer is not one of the ranks", kInvalid);
  }

  bool is_root() const { return comm.rank == call.root; }
  Messages with_root(const void* address) const { return {{call.root, address}}; }
  // One address for all ranks, or if `in_parts`, the next `count` elements for each.
  Messages with_all(const void* address, bool in_parts = false) const {
    Messages messages;
    for (int peer = 0; peer < comm.ranks; ++peer) {
      const auto offset = static_cast<int64_t>(in_parts ? peer * call.count : 0);
      messages.push_back({peer, Elements{address, element_type_of(call.type), 0}.moved_by(offset).address});
    }
    return messages;
  }

  Plan& reducing(ncclRedOp_t operation) {
    const auto scale = comm.scales.find(operation);
    call.reduction = scale == comm.scales.end() ? Reduction{at_most(operation, ncclAvg)}
                                                : Reduction{ncclSum, scale->second};
    return *this;
  }

  void submit(cudaStream_t stream, Messages sends, Messages receives) {
    call.sends = std::move(sends);
    call.receives = std::move(receives);
    add_to_group(&comm, stream, call);
  }

  ncclComm& comm;
  Call call;
};

constexpr bool kInParts = true;

Plan between_two(ncclComm_t comm, size_t count, ncclDataType_t type, int peer) {
  Plan plan("a message", comm, count, type, peer);
  plan.call.traffic = Traffic::PointToPoint;
  plan.call.root = -1;
  return plan;
}

}  // namespace

void create_scaled_sum(ncclRedOp_t* operation, void* scalar, ncclDataType_t type,
                       ncclScalarResidence_t residence, ncclComm_t comm) {
  const int number = out(comm).scales.empty() ? int{ncclNumOps} : comm->scales.rbegin()->first + 1;
  comm->scales.emplace(number, Factor(scalar, element_type_of(type), residence == ncclScalarHostImmediate));
  out(operation) = static_cast<ncclRedOp_t>(number);
}

void destroy_scaled_sum(ncclRedOp_t operation, ncclComm_t comm) {
  require(out(comm).scales.erase(operation) != 0);
}

void all_reduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                ncclComm_t comm, cudaStream_t stream) {
  Plan plan("AllReduce", comm, count, type);
  plan.reducing(operation).submit(stream, plan.with_all(from), plan.with_all(to));
}

void reduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation, int root,
            ncclComm_t comm, cudaStream_t stream) {
  Plan plan("Reduce", comm, count, type, root);
  plan.reducing(operation).submit(stream, plan.with_root(from),
                                  plan.is_root() ? plan.with_all(to) : Messages{});
}

void reduce_scatter(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                    ncclComm_t comm, cudaStream_t stream) {
  Plan plan("ReduceScatter", comm, count, type);
  plan.reducing(operation).submit(stream, plan.with_all(from, kInParts), plan.with_all(to));
}

void broadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
               cudaStream_t stream) {
  Plan plan("Broadcast", comm, count, type, root);
  plan.submit(stream, plan.is_root() ? plan.with_all(from) : Messages{}, plan.with_root(to));
}

void all_gather(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                cudaStream_t stream) {
  Plan plan("AllGather", comm, count, type);
  plan.submit(stream, plan.with_all(from), plan.with_all(to, kInParts));
}

void gather(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
            cudaStream_t stream) {
  Plan plan("Gather", comm, count, type, root);
  plan.submit(stream, plan.with_root(from), plan.is_root() ? plan.with_all(to, kInParts) : Messages{});
}

void scatter(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
             cudaStream_t stream) {
  Plan plan("Scatter", comm, count, type, root);
  plan.submit(stream, plan.is_root() ? plan.with_all(from, kInParts) : Messages{}, plan.with_root(to));
}

void all_to_all(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                cudaStream_t stream) {
  Plan plan("AlltoAll", comm, count, type);
  plan.submit(stream, plan.with_all(from, kInParts), plan.with_all(to, kInParts));
}

void send(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
          cudaStream_t stream) {
  between_two(comm, count, type, peer).submit(stream, {{peer, from}}, {});
}

void receive(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
  between_two(comm, count, type, peer).submit(stream, {}, {{peer, to}});
}

}  // namespace softwarp::libs::nccl
