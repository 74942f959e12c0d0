// Lets us see the program's accesses to pages that we have protected.
#pragma once

#include <cstdint>

namespace softwarp {

// Both calls come in a signal's handler, on the thread that has made the access.
class PageTraps {
 public:
  struct Access {
    uint64_t address;
    bool writes;
    const void* instruction;
  };
  enum class Outcome : uint8_t {
    NotOurs,  // it goes to the program's own handler, or ends the process
    Retry,
    Step,  // retry, and call after_step once that instruction is done
  };

  virtual ~PageTraps() = default;
  virtual Outcome on_fault(const Access& access) = 0;
  virtual void after_step() = 0;

  // One at most, which must last for good. Calling it again takes the signals back from a later handler.
  void install();
};

}  // namespace softwarp
