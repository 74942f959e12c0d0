#include "sim/engine/jit/backend_library.h"

#include <dlfcn.h>

#include "support/disk_cache.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

BackendSink sink_into(std::string& bytes) {
  return {&bytes, [](void* context, const char* data, size_t size) {
            static_cast<std::string*>(context)->assign(data, size);
          }};
}

}  // namespace

const BackendApi& BackendLibrary::api() {
  const std::scoped_lock lock(mutex_);
  if (api_) return *api_;
  void* library = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "softwarp_jit_backend") : nullptr;
  if (!entry) throw InputError(text("the jit engine cannot be loaded: {}", dlerror()));
  api_ = reinterpret_cast<decltype(&softwarp_jit_backend)>(entry)();
  return *api_;
}

std::string BackendLibrary::identity() const { return DiskCache::identity_of(path_); }

std::string BackendLibrary::compile(const std::string& module, bool optimizes) {
  std::string result;
  if (!api().compile(module.data(), module.size(), optimizes, sink_into(result))) throw InputError(result);
  return result;
}

void BackendLibrary::load(std::string_view object, Code& code) {
  std::string reason;
  void* entry = nullptr;
  void* handle = api().load(object.data(), object.size(), &entry, sink_into(reason));
  if (!handle) throw InputError(reason);
  code.machine_code.emplace_back(handle, api().unload);
  code.function = reinterpret_cast<CompiledFunction>(entry);
}

}  // namespace softwarp::jit
