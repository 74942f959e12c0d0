#pragma once

namespace softwarp::core {

// What is kept for a kernel whose launches are profiled.
struct Profiling {
  int compiled_registers = 0;  // ptxas's count, if the program has no cubin for the device; 0 if unknown
  int frame_bytes = 0;         // of local memory in the machine code
};

}  // namespace softwarp::core
