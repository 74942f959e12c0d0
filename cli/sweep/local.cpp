#include <sys/wait.h>

#include "cli/sweep/runners.h"
#include "support/host/cores.h"
#include "support/process.h"
#include "support/text.h"

namespace softwarp::cli {

Interruptions::Interruptions() {
  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, there is no status to wait for
  sigemptyset(&signals_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals_, signal);  // as under nohup
  }
  sigprocmask(SIG_BLOCK, &signals_, nullptr);
}

bool Interruptions::wait(std::chrono::milliseconds longest) {
  const timespec interval{longest.count() / 1000, longest.count() % 1000 * 1'000'000};
  const int signal = sigtimedwait(&signals_, nullptr, &interval);
  if (signal < 0 || signal == SIGCHLD) return false;
  signal_ = signal;
  return true;
}

void run_locally(std::span<const Point> points, unsigned jobs, Interruptions& interruptions,
                 const OnEnd& on_end) {
  const size_t at_once = std::clamp<size_t>(points.size(), 1, jobs);
  setenv("SOFTWARP_THREADS", text("{}", std::max<size_t>(usable_cores() / at_once, 1)).c_str(), 0);
  std::map<pid_t, size_t> running;
  int stop_with = SIGTERM;
  for (size_t next = 0;;) {
    for (; next < points.size() && running.size() < at_once && interruptions.signal() == 0; ++next)
      running[start_process({"/bin/sh", points[next].script_path()})] = next;
    if (running.empty()) return;
    if (interruptions.wait(std::chrono::seconds(1))) {
      for (const auto& [group, index] : running) kill(-group, stop_with);
      stop_with = SIGKILL;
    }
    for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) > 0;) {
      if (const auto point = running.extract(ended)) on_end(point.mapped());
    }
  }
}

}  // namespace softwarp::cli
