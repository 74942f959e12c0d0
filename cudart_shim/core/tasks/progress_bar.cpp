#include "cudart_shim/core/tasks/progress_bar.h"

#include <unistd.h>

#include <cstdlib>

#include "support/text.h"

namespace softwarp::core {
namespace {

using namespace std::chrono_literals;

std::atomic<const ProgressBar*> bar_on_screen = nullptr;

// Not from the background, where it would scribble over something else.
bool has_terminal() {
  const char* kind = std::getenv("TERM");
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return isatty(STDERR_FILENO) != 0 && (foreground == -1 || foreground == getpgrp()) &&
         (!kind || std::string_view(kind) != "dumb");
}

// Drawn after whatever the program has printed on the line, without wrapping, and with the cursor put back.
// So the program's output stays as it would have been.
void draw(const std::string& line) {
  const std::string sequence = text("\0337\033[?7l{}\033[K\033[?7h\0338", line);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, sequence.data(), sequence.size());
}

std::string describe(const engine::Launch& launch, uint64_t finished, double seconds) {
  constexpr size_t kCells = 20;
  const double part = static_cast<double>(finished) / static_cast<double>(launch.grid.count());
  std::string cells(static_cast<size_t>(part * kCells), '#');
  cells.resize(kCells, '.');
  const std::string time =
      finished == 0 ? text("{:.0f} s so far", seconds) : text("{:.0f} s left", (seconds / part) - seconds);
  return text("softwarp: [{}] {} of {} blocks, {}: {}", cells, finished, launch.grid.count(), time,
              demangle(launch.kernel().name).substr(0, 200));
}

}  // namespace

ProgressBar::ProgressBar(const engine::Launch& launch, const engine::Execution& execution)
    : launch_(launch), execution_(execution), next_update_(start_ + 2s) {}

ProgressBar::~ProgressBar() {
  if (bar_on_screen != this) return;
  if (has_terminal()) draw("");
  bar_on_screen = nullptr;
}

void ProgressBar::update() {
  const Clock::time_point now = Clock::now();
  Clock::time_point due = next_update_;
  if (now < due || !next_update_.compare_exchange_strong(due, now + 200ms) || !has_terminal()) return;
  const ProgressBar* shown = nullptr;
  if (bar_on_screen.compare_exchange_strong(shown, this) || shown == this)
    draw(
        describe(launch_, execution_.finished_blocks(), std::chrono::duration<double>(now - start_).count()));
}

}  // namespace softwarp::core
