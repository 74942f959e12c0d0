// OpenBLAS starts its threads while it is loaded, and again after a fork. The linker sends it here.
#include "support/host/threads.h"
#include "support/host/float_environment.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" {

decltype(pthread_create) __real_pthread_create;

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                          void* data) {
  // The thread inherits both.
  const softwarp::AsynchronousSignalsBlocked signals;
  const softwarp::DefaultFloatEnvironment float_environment;
  const int error = __real_pthread_create(thread, attributes, run, data);
  if (error == 0) pthread_setname_np(*thread, softwarp::kHelperThreadName);
  return error;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
