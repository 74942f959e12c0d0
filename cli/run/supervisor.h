// Runs a program in a child process, and passes for it: signals go through, and so does the way it ends.
#pragma once

#include <functional>

namespace softwarp::cli {

// `start` runs in the child, and returns an exit status if it cannot become the program. `poll` is called
// several times a second. Returns the status as waitpid gives it.
int supervise(const std::function<int()>& start, const std::function<void()>& poll);

// Returns the child's exit status, or dies of its signal.
int end_like_child(int wait_status);
int end_by_signal(int signal);

}  // namespace softwarp::cli
