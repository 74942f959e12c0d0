// The entry points that a manifest's list of routines is turned into.
#pragma once

#include <vector_types.h>

#include <complex>

#include "libraries/common/calls.h"
#include "support/host/float_environment.h"

namespace softwarp::libs {

// Tells the user about the exception being handled if it has a message, and gives its status.
int status_of_exception(const Statuses& statuses) noexcept;
int refuse_function(const char* name, const Statuses& statuses) noexcept;
void note_running_function(const char* name) noexcept;

// Routines see std::complex wherever NVIDIA's headers have cuComplex.
template <class T>
struct Standard : std::type_identity<T> {};
template <>
struct Standard<float2> : std::type_identity<std::complex<float>> {};
template <>
struct Standard<double2> : std::type_identity<std::complex<double>> {};
template <class T>
struct Standard<const T> : std::type_identity<const typename Standard<T>::type> {};
template <class T>
struct Standard<T*> : std::type_identity<typename Standard<T>::type*> {};

// Calls `Body` with its own arguments. No exception leaves it.
template <class Signature, Statuses kStatuses, class Name, class Body>
struct Routine;

template <class Status, class... Arguments, Statuses kStatuses, class Name, class Body>
struct Routine<Status(Arguments...), kStatuses, Name, Body> {
  static Status call(typename Standard<Arguments>::type... arguments) noexcept {
    try {
      note_running_function(Name{}());
      const DefaultFloatEnvironment float_environment;
      Body{}(arguments...);
      return Status{};
    } catch (...) {
      return static_cast<Status>(status_of_exception(kStatuses));
    }
  }
};

}  // namespace softwarp::libs
