// How softwarp's threads keep out of the program's way.
#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace softwarp {

// The name of threads that only ever help with a library's running call, and so end no kernel's wait.
constexpr const char* kHelperThreadName = "softwarp-helper";

// The program's signal handlers belong on its own threads. New threads inherit this.
class AsynchronousSignalsBlocked {
 public:
  AsynchronousSignalsBlocked() {
    sigset_t signals;
    sigfillset(&signals);
    for (const int from_a_fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPIPE, SIGPROF})
      sigdelset(&signals, from_a_fault);
    pthread_sigmask(SIG_BLOCK, &signals, &saved_);
  }
  ~AsynchronousSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
  AsynchronousSignalsBlocked(const AsynchronousSignalsBlocked&) = delete;
  AsynchronousSignalsBlocked& operator=(const AsynchronousSignalsBlocked&) = delete;

 private:
  sigset_t saved_{};
};

}  // namespace softwarp
