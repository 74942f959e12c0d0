#include "cudart_shim/core/platform.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>

#include "cudart_shim/core/tools/check_log.h"
#include "cudart_shim/core/graph/graph_store.h"
#include "cudart_shim/core/tools/misuse.h"
#include "cudart_shim/core/modules/registry.h"
#include "sim/engine/jit/jit.h"
#include "sim/tools/debug/debugger.h"
#include "support/host/memory.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::core {
namespace {

std::atomic<Platform*> started_platform = nullptr;
std::atomic<bool> is_forked_child = false;
thread_local int default_ordinal = 0;

device::Profile profile_for(const Settings& settings) {
  return device::choose_profile(settings.device, settings.device_overrides, [](int architecture) {
    return Registry::instance().can_run_on(architecture);
  });
}

// It lies beside this library. The path is absolute, since the program may change its directory.
std::string jit_backend_path() {
  Dl_info own{};
  dladdr(&started_platform, &own);
  std::error_code ignored;
  return std::filesystem::absolute(own.dli_fname, ignored).replace_filename("libsoftwarp-jit.so");
}

std::shared_ptr<jit::Jit> make_jit(const Settings& settings) {
  if (settings.engine == Settings::Engine::Interpreter) return nullptr;
  return std::make_shared<jit::Jit>(jit::Jit::Options{settings.engine == Settings::Engine::Jit, settings.simd,
                                                      jit_backend_path(), settings.code_cache});
}

// What is registered now runs after the destructors of all libraries, and learns the exit status.
[[gnu::destructor]] void finish_checking_last() {
  Platform* platform = Platform::if_started();
  if (platform && platform->check_log())
    on_exit([](int status, void* log) { static_cast<CheckLog*>(log)->finish(status); },
            platform->check_log());
}

}  // namespace

Platform::Platform()
    : settings_(Settings::from_environment()),
      isa_profile_(profile_for(settings_)),
      profile_(device::for_cuda(isa_profile_)),
      memory_(profile_.memory_bytes * settings_.gpus),
      jit_(make_jit(settings_)),
      scheduler_(settings_.threads, [this](const std::exception& error) { fail_devices(error); }),
      profile_log_(profile_, settings_),
      graphs_(std::make_shared<GraphStore>()) {
  if (settings_.check) check_log_ = std::make_shared<CheckLog>(memory_, settings_);
  if (settings_.debug) debugger_ = std::make_shared<debug::Debugger>(Registry::instance().kernel_names());
  for (int ordinal = 0; ordinal < settings_.gpus; ++ordinal) devices_.emplace_back(*this, ordinal);
  // A child has none of our threads. Real CUDA cannot be used there either.
  pthread_atfork(nullptr, nullptr, [] {
    is_forked_child = true;
    started_platform = nullptr;
  });
  if (settings_.profile || check_log_ || debugger_) std::atexit(finish_launches);
}

Platform& Platform::instance() {
  if (Platform* platform = started_platform) return *platform;
  if (is_forked_child)
    throw Error(Status::NotInitialized,
                "CUDA cannot be used after fork() by a process that had already used it");
  try {
    static auto* const kPlatform = new Platform;
    started_platform = kPlatform;
    return *kPlatform;
  } catch (const InputError& error) {
    throw Error(Status::NotInitialized, error.what());
  }
}

Platform* Platform::if_started() { return started_platform; }

void Platform::fail_devices(const std::exception& error) {
  bool is_news = false;
  for (Device& device : devices_) is_news |= device.fail(Status::LaunchFailure);
  if (!is_news) return;
  if (const auto* shortage = dynamic_cast<const HostMemoryError*>(&error))
    return report_lost_work(text("the host ran out of memory: {}", shortage->what()));
  report_lost_work(dynamic_cast<const std::bad_alloc*>(&error) ? "the host ran out of memory" : error.what());
}

// Launches that the program did not wait for count too, but one may be meant to run until the process ends.
void Platform::finish_launches() {
  constexpr std::chrono::seconds kPatience{10};
  Platform* platform = if_started();
  if (!platform) return;
  for (Device& device : platform->devices_) {
    if (platform->debugger_) device.drain();  // its user may take any time
    if (device.drain_unless_stuck(kPatience)) continue;
    report_lost_work(text(
        "the program ended with work under way, which is left out since no block of it ended for {} s; to "
        "include it, call cudaDeviceSynchronize",
        kPatience.count()));
    device.fail(Status::LaunchTimeout);
    device.drain_unless_stuck(std::chrono::seconds(1));
  }
  platform->profile_log_.save();
  if (platform->debugger_) platform->debugger_->finish();
}

void Platform::forget_objects_of(const Device& device) {
  const auto is_on_device = [&](const auto& object) { return &object.device() == &device; };
  graphs_->captures.abandon_if(is_on_device);
  graphs_->memory.forget(device);
  pools_.trim(device);
  streams_.remove_if(is_on_device);
  events_.remove_if(is_on_device);
  arrays_.remove_if([&](const Array& array) { return is_on_device(*array.storage); });
  graphs_->instances.remove_if([&](const GraphExec& instance) { return instance.uses(device); });
}

Device& Platform::device(int ordinal) {
  require(ordinal >= 0 && ordinal < device_count(), Status::InvalidDevice);
  return devices_[ordinal];
}

Device& Platform::current_device() {
  return devices_[current_context() != 0 ? ordinal_of(current_context()) : default_ordinal];
}

void Platform::set_default_device(int ordinal) { default_ordinal = device(ordinal).ordinal(); }

void Platform::set_current_device(int ordinal) {
  device(ordinal).note_use_by_runtime();
  pop_context();
  push_context(primary_context(ordinal));
}

void wait_if_launches_block(Stream& stream) {
  Platform& platform = stream.device().platform();
  if (platform.settings().cuda.blocks_launches && !Scheduler::on_own_thread() &&
      !platform.graphs().captures.is_capturing(stream))
    stream.synchronize();
}

}  // namespace softwarp::core
