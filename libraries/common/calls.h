// What our libraries share: failing, and doing their work in a stream.
#pragma once

#include <pthread.h>

#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <string>

#include "cudart_shim/abi/library_calls.h"
#include "support/host/float_environment.h"
#include "support/text.h"

namespace softwarp::libs {

// With a status of the library's own.
struct Failure {
  int status;
  std::string lacking = {};      // what softwarp does not support, if that is why
  std::string broken_rule = {};  // or why a card would refuse the call too
};

inline void require(bool condition, int otherwise) {
  if (!condition) throw Failure{otherwise};
}

inline LibraryDevice current_device() {
  LibraryDevice device{};
  softwarp_library_device(&device);
  return device;
}

inline thread_local const char* running_function = "";

// Runs an entry point's body. No exception leaves it.
template <class Status, Status kOutOfMemory, class Body>
Status guarded(const char* name, Body body) noexcept {
  try {
    running_function = name;
    const DefaultFloatEnvironment float_environment;
    body();
    return Status{};
  } catch (const Failure& failure) {
    if (!failure.lacking.empty())
      softwarp_library_lacks(text("{} does not support {}", name, failure.lacking).c_str());
    if (!failure.broken_rule.empty())
      softwarp_library_refuses(text("{} fails, as on a card: {}", name, failure.broken_rule).c_str());
    return static_cast<Status>(failure.status);
  } catch (const std::exception&) {
    return kOutOfMemory;
  }
}

// For work that is running. Column by column, or for a vector, element by element.
template <class T>
T* reach(T* address, uint64_t rows, uint64_t columns = 1, uint64_t pitch = 0) {
  const LibraryOperand operand{static_cast<const void*>(address), rows * sizeof(T), columns,
                               pitch * sizeof(T), !std::is_const_v<T>};
  void* host = nullptr;
  require(softwarp_library_reach(&operand, &host) == 0, 0);
  return static_cast<T*>(host);
}

// Held while work runs. OpenBLAS stops its threads for a fork, and a product that is under way would never
// end.
inline std::mutex& fork_barrier() {
  static std::mutex mutex;
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

// False if the stream refuses it.
inline bool enqueue(void* stream, std::function<void()> action, bool waits = false) {
  using Action = std::function<void()>;
  const auto run = [](void* data) {
    try {
      const std::scoped_lock lock(fork_barrier());
      const DefaultFloatEnvironment float_environment;
      (*static_cast<Action*>(data))();
      return true;
    } catch (const Failure&) {
      return true;  // the device has failed, and the user has been told
    } catch (const std::exception&) {
      return false;
    }
  };
  fork_barrier();  // which must be in place before the work can start
  const LibraryWork work{running_function, run, [](void* data) { delete static_cast<Action*>(data); },
                         new Action(std::move(action))};
  return softwarp_library_enqueue(stream, &work, waits) == 0;
}

// An entry point that calls `Body` with its own arguments. A table of them is generated from a list of
// routines.
template <class Signature, auto kOutOfMemory, class Name, class Body>
struct Routine;

template <class Status, class... Arguments, auto kOutOfMemory, class Name, class Body>
struct Routine<Status(Arguments...), kOutOfMemory, Name, Body> {
  static Status call(Arguments... arguments) {
    return guarded<Status, kOutOfMemory>(Name{}(), [&] { Body{}(arguments...); });
  }
};

}  // namespace softwarp::libs
