// The statistics of launches, as text and as JSON. docs/statistics.md defines them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/device/profile.h"
#include "sim/ir/types.h"

namespace softwarp::report {

struct InstructionCounts {
  uint64_t warp = 0, thread = 0;

  InstructionCounts& operator+=(const InstructionCounts& other) {
    warp += other.warp;
    thread += other.thread;
    return *this;
  }
};

struct LaunchProfile {
  struct Line {
    std::string file;
    uint32_t line = 0;
    InstructionCounts instructions;
  };
  struct Timing {
    uint64_t cycles = 0;
    std::vector<uint64_t> blocks_per_sm;
  };

  std::string kernel;
  ir::Dim3 grid, block;
  InstructionCounts instructions;
  std::vector<Line> lines;
  std::optional<Timing> timing;
};

std::string to_summary(const device::Profile& device, const LaunchProfile& launch);
std::string to_json(const device::Profile& device, std::span<const LaunchProfile> launches);

}  // namespace softwarp::report
