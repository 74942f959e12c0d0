#include "cudart_shim/core/memory/memory_reserve.h"

#include <sys/mman.h>

#include <atomic>
#include <new>

#include "cudart_shim/core/error.h"

namespace softwarp::core {
namespace {

constexpr size_t kReserveBytes = 8 << 20;

std::atomic<void*> memory_reserve = nullptr;

void spend_reserve() {
  void* reserve = memory_reserve.exchange(nullptr);
  if (!reserve) throw std::bad_alloc();
  munmap(reserve, kReserveBytes);
}

}  // namespace

// We have a C++ runtime of our own, so the program's allocations never come to this handler.
void keep_memory_reserve() {
  if (memory_reserve) return;
  void* fresh = mmap(nullptr, kReserveBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) throw Error(Status::OutOfMemory, "the host has run out of memory");
  if (void* other = memory_reserve.exchange(fresh)) munmap(other, kReserveBytes);
  std::set_new_handler(spend_reserve);
}

}  // namespace softwarp::core
