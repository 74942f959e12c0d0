// The library that holds LLVM. It is loaded by the first call that needs it. Thread-safe.
#pragma once

#include <mutex>
#include <string>

#include "sim/engine/jit/llvm/backend.h"
#include "sim/engine/jit/run/code.h"

namespace softwarp::jit {

// Calls throw InputError.
class BackendLibrary {
 public:
  explicit BackendLibrary(std::string path) : path_(std::move(path)) {}

  const BackendApi& api();
  // Differs from build to build. Does not load the library.
  std::string identity() const;
  std::string compile(const std::string& module, bool optimizes);
  // Any code that was there stays loaded, since it may be running.
  void load(std::string_view object, Code& code);

 private:
  std::string path_;
  std::mutex mutex_;
  const BackendApi* api_ = nullptr;
};

}  // namespace softwarp::jit
