#include "cudart_shim/abi/library_calls.h"

#include "cudart_shim/core/process/misuse.h"
#include "cudart_shim/driver/api.h"
#include "cudart_shim/runtime/memory/transfers.h"
#include "sim/memory/protection.h"
#include "support/text.h"

namespace softwarp::driver {
namespace {

struct QueuedWork {
  LibraryWork work;
  core::Device* device = nullptr;

  explicit QueuedWork(const LibraryWork& taken) : work(taken) {}
  ~QueuedWork() { work.release(work.data); }
  QueuedWork(const QueuedWork&) = delete;
  QueuedWork& operator=(const QueuedWork&) = delete;
};

thread_local const QueuedWork* running_work = nullptr;

void run_work(void* data) {
  running_work = static_cast<QueuedWork*>(data);
  if (!running_work->work.run(running_work->work.data) && running_work->device->fail(Status::LaunchFailure))
    tell_user(text("the host ran out of memory in {}", running_work->work.name));
  if (platform().settings().profile)
    platform().tools().profile_log().add_library_call(running_work->work.name);
}

std::byte* reach(const LibraryOperand& operand) {
  const uint64_t address = number_of(operand.address);
  const memory::Rights wanted = memory::all_rights_of(running_work->device->ordinal()) &
                                (operand.is_written ? memory::kWriting : memory::kReading);
  const core::Region region =
      core::locate(platform().memory(), {address, operand.pitch}, {operand.width, operand.height}, wanted);
  if (region.start && region.is_pageable()) throw core::BadCopy(address, "");
  if (region.start && (platform().memory().rights_in({address, address + 1}) & wanted) == 0)
    throw core::BadCopy(address, "");
  memory::Watcher* watcher =
      operand.is_written && region.is_on_device() ? platform().memory().watcher() : nullptr;
  for (uint64_t row = 0; watcher && row < operand.height; ++row)
    watcher->on_write(region.row_address(row, 0), operand.width, 0);
  return region.start;
}

}  // namespace

}  // namespace softwarp::driver

using namespace softwarp;
using namespace softwarp::driver;

int softwarp_library_enqueue(void* stream, const LibraryWork* work, bool waits) {
  return api([&] {
    const auto queued = std::make_shared<QueuedWork>(*work);
    const std::shared_ptr<core::Stream> queue = runtime::stream_of(static_cast<cudaStream_t>(stream));
    queued->device = &queue->device();
    if (waits) runtime::captures().forbid_in(*queue, "a library call whose result goes to the host");
    queue->enqueue(core::HostCall{run_work, queued.get(), queued});
    waits ? queue->synchronize() : queue->wait_if_launches_block();
  });
}

int softwarp_library_reach(const LibraryOperand* operand, void** host) {
  return api([&] {
    try {
      *host = reach(*operand);
    } catch (const core::Error&) {
      const uint64_t address = number_of(operand->address);
      const std::optional<std::string> protection =
          memory::explain_protection(platform().memory(), address, running_work->device->ordinal());
      const core::BadCopy why(
          address, text("{} {} {} bytes at {}, which {}", running_work->work.name,
                        operand->is_written ? "writes" : "reads",
                        ((operand->height - 1) * operand->pitch) + operand->width, operand->address,
                        protection.value_or("do not lie in one allocation of device memory")));
      if (running_work->device->fail(Status::IllegalAddress) && !core::report_to_checker(why))
        tell_user(why.what());
      throw core::Error(Status::IllegalAddress);
    }
  });
}

int softwarp_library_copy(const LibraryOperand* to, const LibraryOperand* from, void* stream,
                          bool is_asynchronous) {
  return api([&] {
    runtime::stream_of(static_cast<cudaStream_t>(stream))
        ->transfer(
            runtime::make_copy({number_of(to->address), to->pitch}, {number_of(from->address), from->pitch},
                               {to->width, to->height}, cudaMemcpyDefault),
            is_asynchronous);
  });
}

int softwarp_library_device(LibraryDevice* device) {
  return api([&] { *device = {true, platform().profile().has(device::Capability::Fp8Products)}; });
}

int softwarp_library_synchronize() {
  return api([] { return cudaDeviceSynchronize(); });
}

void softwarp_library_lacks(const char* message) {
  api([&] { core::report_unsupported(message); });
}

void softwarp_library_refuses(const char* message) {
  api([&] { core::report_refused_launch(message); });
}
