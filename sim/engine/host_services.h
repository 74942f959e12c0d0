// What device code can ask of the host: a place for printf's output, a stack, a heap, and its textures.
// Thread-safe.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "sim/memory/address_space.h"
#include "sim/memory/texture.h"

namespace softwarp::engine {

class Program;

class HostServices {
 public:
  HostServices(memory::AddressSpace& memory, int device) : memory_(memory), device_(device) {}

  // Grows the stack as a driver does, and fixes the sizes of the buffers that the kernel uses.
  void note_launch(const Program& program);

  // As with a real card, output appears when the host next synchronises. `record_size` is the least that it
  // takes of a card's buffer.
  void print(std::string_view output, uint64_t record_size);
  void report_assertion(std::string_view message);
  void flush_output();
  uint64_t printf_buffer_size();
  bool set_printf_buffer_size(uint64_t bytes);  // false once a kernel that prints has been launched

  uint64_t stack_size() const { return stack_size_; }
  void set_stack_size(uint64_t bytes);
  // False only if no card's would. Without a driver to note launches, there is no limit.
  bool stack_may_hold(uint64_t bytes, const Program& program) const;

  uint64_t allocate(uint64_t bytes, uint64_t alignment = kHeapAlignment);  // 0 if the heap is full
  bool release(uint64_t address);  // false if `allocate` did not return it
  uint64_t heap_size();
  bool set_heap_size(uint64_t bytes);  // false once a kernel that uses the heap has been launched
  // For when the device's memory has been released.
  void reset();

  memory::TextureTable& textures() { return textures_; }

 private:
  static constexpr uint64_t kDefaultStackSize = 1024, kDefaultPrintfBufferSize = 1 << 20,
                            kDefaultHeapSize = 8 << 20;
  static constexpr uint64_t kHeapAlignment = 16;

  uint64_t reserved_size(uint64_t bytes) const;
  void write_output();

  memory::AddressSpace& memory_;
  int device_;
  std::mutex mutex_;
  std::string output_, assertions_;
  uint64_t printf_buffer_size_ = kDefaultPrintfBufferSize;
  uint64_t printf_records_ = 0;  // in bytes, since a card would last have emptied its buffer
  bool has_warned_of_lost_output_ = false;
  bool is_printf_in_use_ = false, is_heap_in_use_ = false;
  std::atomic<uint64_t> stack_size_ = kDefaultStackSize;
  std::atomic<uint64_t> most_grown_stack_ = 0;  // by a launch; 0 before the first
  uint64_t heap_size_ = kDefaultHeapSize;
  std::optional<memory::RangeAllocator> heap_;
  std::unordered_map<uint64_t, uint64_t> sizes_;
  std::deque<memory::Range> resting_;
  memory::TextureTable textures_;
};

}  // namespace softwarp::engine
