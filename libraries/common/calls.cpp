#include "libraries/common/calls.h"

#include <mutex>

#include "libraries/common/routine.h"

namespace softwarp::libs {
namespace {

using Step = std::function<bool()>;

thread_local const char* running_function = "";

bool take_step(void* data, void** state) {
  try {
    const DefaultFloatEnvironment float_environment;
    if (!*state) *state = new Step(*static_cast<Step*>(data));
    if (!(*static_cast<Step*>(*state))()) return false;
  } catch (const Failure& failure) {
    // Without a message, the device has failed already and the user has been told.
    softwarp_library_fault(failure.lacking.empty()
                               ? failure.broken_rule.c_str()
                               : text("softwarp does not support {}", failure.lacking).c_str());
  } catch (const std::exception&) {
    softwarp_library_fault("the host ran out of memory");
  }
  delete static_cast<Step*>(*state);
  return true;
}

void submit(void* stream, Step step, bool gives_host_result, bool needs_peers) {
  const LibraryWork work{
      running_function,          take_step,         [](void* data) { delete static_cast<Step*>(data); },
      new Step(std::move(step)), gives_host_result, needs_peers};
  require(softwarp_library_enqueue(stream, &work) == 0, kNotExecuted);
}

Step in_one_step(std::function<void()> action) {
  return [shared = std::make_shared<std::function<void()>>(std::move(action))] { return (*shared)(), true; };
}

}  // namespace

void note_running_function(const char* name) noexcept { running_function = name; }

int status_of_exception(const Statuses& statuses) noexcept try { throw; } catch (const Failure& failure) {
  if (!failure.lacking.empty())
    softwarp_library_lacks(text("{} does not support {}", running_function, failure.lacking).c_str());
  if (!failure.broken_rule.empty())
    softwarp_library_refuses(
        text("{} fails, as on a card: {}", running_function, failure.broken_rule).c_str());
  switch (failure.status) {
    case kInvalid: return statuses.invalid;
    case kUnsupported: return statuses.unsupported;
    case kUninitialized: return statuses.uninitialized;
    case kNotExecuted: return statuses.not_executed;
    default: return failure.status;
  }
} catch (...) {
  return statuses.out_of_memory;
}

int refuse_function(const char* name, const Statuses& statuses) noexcept {
  softwarp_library_lacks(text("{} is not supported", name).c_str());
  return statuses.unsupported;
}

LibraryDevice current_device() {
  LibraryDevice device{};
  softwarp_library_device(-1, &device);
  return device;
}

void enqueue(void* stream, std::function<void()> action) {
  submit(stream, in_one_step(std::move(action)), false, false);
}

void enqueue_and_wait(void* stream, std::function<void()> action) {
  submit(stream, in_one_step(std::move(action)), true, false);
}

void enqueue_steps(void* stream, std::function<bool()> step) { submit(stream, std::move(step), false, true); }

void parallel_for(int64_t count, const std::function<void(int64_t)>& body) {
  if (count == 1) return body(0);
  struct Loop {
    const std::function<void(int64_t)>& body;
    std::once_flag once = {};
    std::exception_ptr first_error = {};
  } loop{body};
  const auto run = [](void* data, uint64_t index) {
    Loop& own = *static_cast<Loop*>(data);
    try {
      const DefaultFloatEnvironment float_environment;
      own.body(static_cast<int64_t>(index));
    } catch (...) {
      std::call_once(own.once, [&] { own.first_error = std::current_exception(); });
    }
  };
  softwarp_library_share(count, run, &loop);
  if (loop.first_error) std::rethrow_exception(loop.first_error);
}

}  // namespace softwarp::libs
