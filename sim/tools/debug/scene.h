// A launch that has stopped, the thread that the user is looking at, and the views of both.
#pragma once

#include <set>

#include "sim/engine/grid/parallel_grid.h"
#include "support/source_files.h"

namespace softwarp::debug {

using exec::LaneMask;

// Throws InputError.
[[noreturn]] void refuse(const std::string& why);
// "0-3,8"
std::string describe_lanes(LaneMask lanes);
// "5" counts with x running fastest; "1,2" and "(1,2,0)" are coordinates. Nothing if it is outside `size`.
std::optional<uint64_t> index_in(ir::Dim3 size, std::string_view written);

// A line of the source or, without line information, of the PTX.
struct Line {
  uint32_t file = 0, number = 0;
  bool is_source = false;

  static Line of(const exec::Op& op);
  bool operator==(const Line&) const = default;
};

// One for each launch.
class Scene {
 public:
  Scene(const exec::Launch& launch, exec::ParallelGrid& grid, report::SourceFiles& sources);

  const exec::Launch& launch() const { return launch_; }
  void note_start(exec::Block& block) { blocks_.insert(&block); }

  // The engine is about to execute `op` in this warp, and has called us from there.
  void interrupt(const exec::Warp& warp, const exec::Op& op);
  bool is_interrupted(const exec::Warp& warp) const { return &warp == interrupted_; }

  exec::Warp& warp() const { return *warp_; }
  unsigned lane() const { return lane_; }
  // Keeps the lane if it is among `lanes`.
  void focus(const exec::Warp& warp, LaneMask lanes);
  // These throw InputError. A block that has not started yet starts now.
  void focus_block(uint64_t number);
  void focus_thread(uint64_t warp, uint64_t lane);
  void focus_warp(uint64_t warp);

  std::vector<exec::Path> paths_of(const exec::Warp& warp) const;
  // Of the lane in focus. Throws InputError if that has exited.
  exec::Path path() const;

  // Counts the instructions that the user wrote, from 0.
  uint32_t pc_of(const exec::Op& op) const { return pcs_[op.number]; }
  std::string place_of(const exec::Op& op) const;
  std::string describe_focus() const;
  std::string show_line(const exec::Op& op) const;
  std::string show_instruction(const exec::Op& op) const;
  std::string list(Line around) const;
  std::string disassemble() const;
  std::string backtrace() const;
  std::string list_warps() const;

 private:
  std::optional<std::string> text_of(Line line, const exec::Op& near) const;

  const exec::Launch& launch_;
  exec::ParallelGrid& grid_;
  report::SourceFiles& sources_;
  std::vector<uint32_t> pcs_;
  std::set<exec::Block*> blocks_;

  const exec::Warp* interrupted_ = nullptr;
  const exec::Op* next_ = nullptr;
  exec::Warp* warp_ = nullptr;
  unsigned lane_ = 0;
};

}  // namespace softwarp::debug
