// NCCL, on one machine. The manifest says which function here is behind which of theirs.
#pragma once

#include <map>

#include "libraries/nccl/exchange.h"

// NOLINTNEXTLINE(readability-identifier-naming): the header's name for it
struct ncclComm {
  int ranks, rank, ordinal;
  std::string name;  // of its shared memory
  std::shared_ptr<softwarp::libs::nccl::Member> member = {};
  int splits = 0;
  std::map<int, softwarp::libs::Factor> scales = {};  // by the number of an operation
};

namespace softwarp::libs::nccl {

constexpr Statuses kStatuses = {ncclInvalidArgument, ncclInvalidUsage, ncclInvalidArgument,
                                ncclUnhandledCudaError, ncclSystemError};

// ---- Communicators. Their options are about speed, or allow calls to return early, which ours never do.

void get_version(int* version);
void make_id(ncclUniqueId* id);
void join(ncclComm_t* comm, int ranks, const ncclUniqueId& id, int rank, ncclConfig_t* options = nullptr);
void join_by_first_id(ncclComm_t* comm, int ranks, int rank, int id_count, ncclUniqueId* ids,
                      ncclConfig_t* options);
void join_all(ncclComm_t* comms, int count, const int* ordinals);
void split(ncclComm_t comm, int color, int key, ncclComm_t* part, ncclConfig_t* options);
void finalize(ncclComm_t comm);
void destroy(ncclComm_t comm);
void abort(ncclComm_t comm);
void get_error(ncclComm_t comm, ncclResult_t* error);

void register_buffer(ncclComm_t comm, void* buffer, size_t size, void** handle);
void deregister_buffer(ncclComm_t comm, void* handle);
void allocate(void** address, size_t size);
void release(void* address);

// ---- Groups. A call outside one is a group by itself.

void start_group();
void end_group();
void add_to_group(ncclComm_t comm, cudaStream_t stream, Call call);
// For joining a communicator: one thread may do so for several ranks, so the steps that wait come last. Each
// may add another.
void at_end_of_group(std::function<void()> step);

// ---- Collectives.

void create_scaled_sum(ncclRedOp_t* operation, void* scalar, ncclDataType_t type,
                       ncclScalarResidence_t residence, ncclComm_t comm);
void destroy_scaled_sum(ncclRedOp_t operation, ncclComm_t comm);

void all_reduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                ncclComm_t comm, cudaStream_t stream);
void reduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation, int root,
            ncclComm_t comm, cudaStream_t stream);
void reduce_scatter(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                    ncclComm_t comm, cudaStream_t stream);
void broadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
               cudaStream_t stream);
void broadcast_in_place(void* buffer, auto... rest) { broadcast(buffer, buffer, rest...); }
void all_gather(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                cudaStream_t stream);
void gather(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
            cudaStream_t stream);
void scatter(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
             cudaStream_t stream);
void all_to_all(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                cudaStream_t stream);
void send(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
          cudaStream_t stream);
void receive(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream);

}  // namespace softwarp::libs::nccl
