#include "libraries/cusolver/handle.h"

namespace softwarp::libs::cusolver {

void check_workspace(const void* workspace, int64_t size) {
  demand(workspace && size >= kWorkspace, "the workspace is smaller than its bufferSize function says",
         kInvalid);
}

void get_version(int* version) { out(version) = CUSOLVER_VERSION; }

void solve(Handle handle, int* info, std::function<int()> action) {
  solve_each(handle, info, 1, [action = std::move(action)](int64_t /*only*/) { return action(); });
}

void solve_each(Handle handle, int* infos, Count batch, std::function<int(int64_t)> action) {
  require(batch >= 0);
  enqueue(context_of(handle).stream, [=, action = std::move(action)] {
    parallel_for(batch, [&](int64_t i) {
      const int info = action(i);
      if (infos) *reach(infos + i, 1) = info;
    });
  });
}

}  // namespace softwarp::libs::cusolver
