#include "cli/run/supervisor.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace softwarp::cli {

// The signals stay blocked afterwards, so that a second Ctrl-C cannot cost the reports.
int supervise(const std::function<int()>& start, const std::function<void()>& poll) {
  sigset_t signals;
  sigset_t old_mask;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, &old_mask);
  const auto old_handler = std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, there is no status to wait for

  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start the program");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, old_handler);
    sigprocmask(SIG_SETMASK, &old_mask, nullptr);
    _exit(start());
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    constexpr timespec kInterval = {0, 100'000'000};
    siginfo_t sender{};
    const int signal = sigtimedwait(&signals, &sender, &kInterval);
    // What the terminal sends reaches the child by itself.
    if (signal > 0 && signal != SIGCHLD && (sender.si_code != SI_KERNEL || signal == SIGHUP))
      kill(child, signal);
    if (signal < 0) poll();
  }
  return status;
}

int end_like_child(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : end_by_signal(WTERMSIG(wait_status));
}

int end_by_signal(int signal) {
  constexpr rlimit kNoCore = {0, 0};  // ours would replace the program's
  setrlimit(RLIMIT_CORE, &kNoCore);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace softwarp::cli
