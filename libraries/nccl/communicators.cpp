#include <cstring>
#include <random>
#include <thread>

#include "libraries/nccl/nccl.h"

namespace softwarp::libs::nccl {
namespace {

constexpr std::string_view kNameStart = "/softwarp-nccl-";

void wait_until(auto condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void join_on(int ordinal, ncclComm_t* comm, int ranks, const std::string& name, int rank) {
  LibraryDevice device{};
  require(comm && ranks >= 1 && rank >= 0 && rank < ranks);
  require(softwarp_library_device(ordinal, &device) == 0, kNotExecuted);
  const auto member = std::make_shared<Member>(name, ranks, rank, device.gpu);
  *comm = new ncclComm{ranks, rank, device.ordinal, name, member};
  at_end_of_group([=] { member->channels.wait_for_all(); });
}

std::string name_in(const ncclUniqueId& id) {
  const std::string name(id.internal, strnlen(id.internal, sizeof id.internal));
  demand(name.starts_with(kNameStart), "the id is not from ncclGetUniqueId", kInvalid);
  return name;
}

// All ranks are needed, so the calls between are one group.
void in_group(auto calls) {
  start_group();
  try {
    calls();
  } catch (...) {
    end_group();
    throw;
  }
  end_group();
}

}  // namespace

void get_version(int* version) { out(version) = NCCL_VERSION_CODE; }

void make_id(ncclUniqueId* id) {
  std::random_device random;
  out(id) = {};
  text("{}{:08x}{:08x}{:08x}", kNameStart, random(), random(), random())
      .copy(id->internal, sizeof id->internal - 1);
}

void join(ncclComm_t* comm, int ranks, const ncclUniqueId& id, int rank, ncclConfig_t* /*options*/) {
  join_on(-1, comm, ranks, name_in(id), rank);
}

void join_by_first_id(ncclComm_t* comm, int ranks, int rank, int id_count, ncclUniqueId* ids,
                      ncclConfig_t* /*options*/) {
  require(id_count >= 1);
  join(comm, ranks, out(ids), rank);
}

void join_all(ncclComm_t* comms, int count, const int* ordinals) {
  require(comms && count >= 1);
  std::vector<int> devices(count);
  for (int rank = 0; rank < count; ++rank) {
    LibraryDevice device{};
    devices[rank] = ordinals ? ordinals[rank] : rank;
    require(devices[rank] >= 0 && softwarp_library_device(devices[rank], &device) == 0);
  }
  ncclUniqueId id;
  make_id(&id);
  in_group([&] {
    for (int rank = 0; rank < count; ++rank) join_on(devices[rank], comms + rank, count, name_in(id), rank);
  });
}

// The ranks tell each other their wishes through the queues, once those are empty.
void split(ncclComm_t comm, int color, int key, ncclComm_t* part, ncclConfig_t* /*options*/) {
  using Wish = std::array<int, 3>;
  out(part) = nullptr;
  finalize(comm);
  const Wish own = {color, key, comm->rank};
  const Channels& channels = comm->member->channels;
  for (int peer = 0; peer < comm->ranks; ++peer) {
    std::span<const std::byte> rest = std::as_bytes(std::span(own));
    wait_until([&] {
      return (rest = rest.subspan(channels.queue(Traffic::Collective, comm->rank, peer).write(rest))).empty();
    });
  }
  at_end_of_group([=, &channels, name = text("{}-{}-{}", comm->name, comm->splits++, color)] {
    std::vector<Wish> alike;
    for (int peer = 0; peer < comm->ranks; ++peer) {
      Wish wish{};
      std::span<std::byte> rest = std::as_writable_bytes(std::span(wish));
      wait_until([&] {
        const bool has_left = peer != comm->rank && channels.has_left(peer);
        rest = rest.subspan(channels.queue(Traffic::Collective, peer, comm->rank).read(rest));
        require(rest.empty() || !has_left, ncclRemoteError);
        return rest.empty();
      });
      if (wish[0] == color) alike.push_back(wish);
    }
    if (color != NCCL_SPLIT_NOCOLOR)
      join_on(comm->ordinal, part, static_cast<int>(alike.size()), name,
              static_cast<int>(std::ranges::count_if(alike, [&](const Wish& wish) { return wish < own; })));
  });
}

// Queued work holds the member until it has run, or until its device has failed.
void finalize(ncclComm_t comm) {
  const std::shared_ptr<Member>& member = out(comm).member;
  wait_until([&] {
    return member->finished == member->submitted || member->error != ncclSuccess || member.use_count() == 1;
  });
}

void destroy(ncclComm_t comm) {
  if (comm) finalize(comm);
  delete comm;
}

void abort(ncclComm_t comm) {
  if (comm) comm->member->is_aborted = true;
  delete comm;
}

void get_error(ncclComm_t comm, ncclResult_t* error) { out(error) = out(comm).member->error; }

// It only saves a card a copy.
void register_buffer(ncclComm_t comm, void* buffer, size_t /*size*/, void** handle) {
  out(comm);
  out(handle) = buffer;
}
void deregister_buffer(ncclComm_t comm, void* /*handle*/) { out(comm); }

void allocate(void** address, size_t size) {
  require(softwarp_library_allocate(address, size) == 0, kNotExecuted);
}
void release(void* address) { require(softwarp_library_free(address) == 0, kNotExecuted); }

}  // namespace softwarp::libs::nccl

extern "C" {

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array kTexts = {
      "no error",         "unhandled CUDA error", "unhandled system error",     "internal error",
      "invalid argument", "invalid usage",        "a remote process has ended", "operation in progress"};
  return static_cast<size_t>(result) < kTexts.size() ? kTexts[result] : "unknown result code";
}
const char* ncclGetLastError(ncclComm_t /*comm*/) { return "softwarp has written the cause to stderr"; }

}  // extern "C"
