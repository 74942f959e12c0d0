// A launch that has stopped, the thread that the user is looking at, and the views of both.
#pragma once

#include <set>

#include "sim/engine/grid/parallel_grid.h"
#include "support/source_files.h"

namespace softwarp::debug {

using engine::LaneMask;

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

  static Line of(const engine::Op& op);
  bool operator==(const Line&) const = default;
};

// One for each launch.
class Scene {
 public:
  Scene(const engine::Launch& launch, engine::ParallelGrid& grid, SourceFiles& sources);

  const engine::Launch& launch() const { return launch_; }
  void note_start(engine::Block& block) { blocks_.insert(&block); }

  // The engine is about to execute `op` in this warp, and has called us from there.
  void interrupt(const engine::Warp& warp, const engine::Op& op);
  bool is_interrupted(const engine::Warp& warp) const { return &warp == interrupted_; }

  engine::Warp& warp() const { return *warp_; }
  unsigned lane() const { return lane_; }
  // Keeps the lane if it is among `lanes`.
  void focus(const engine::Warp& warp, LaneMask lanes);
  // These throw InputError. A block that has not started yet starts now.
  void focus_block(uint64_t number);
  void focus_thread(uint64_t warp, uint64_t lane);
  void focus_warp(uint64_t warp);

  std::vector<engine::Path> paths_of(const engine::Warp& warp) const;
  // Of the lane in focus. Throws InputError if that has exited.
  engine::Path path() const;

  // Counts the instructions that the user wrote, from 0.
  uint32_t pc_of(const engine::Op& op) const { return pcs_[op.number]; }
  std::string place_of(const engine::Op& op) const;
  std::string describe_focus() const;
  std::string show_line(const engine::Op& op) const;
  std::string show_instruction(const engine::Op& op) const;
  std::string list(Line around) const;
  std::string disassemble() const;
  std::string backtrace() const;
  std::string list_warps() const;

 private:
  std::optional<std::string> text_of(Line line, const engine::Op& near) const;

  const engine::Launch& launch_;
  engine::ParallelGrid& grid_;
  SourceFiles& sources_;
  std::vector<uint32_t> pcs_;
  std::set<engine::Block*> blocks_;

  const engine::Warp* interrupted_ = nullptr;
  const engine::Op* next_ = nullptr;
  engine::Warp* warp_ = nullptr;
  unsigned lane_ = 0;
};

}  // namespace softwarp::debug
