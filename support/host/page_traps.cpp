#include "support/host/page_traps.h"

#include <ucontext.h>

#include <bit>
#include <cerrno>
#include <csignal>
#include <utility>

namespace softwarp {
namespace {

constexpr greg_t kTrapFlag = 1 << 8, kWriteFault = 1 << 1;

PageTraps* traps = nullptr;
struct sigaction earlier_segv, earlier_trap;
thread_local bool is_stepping = false;
// The signal that is with the earlier handler, and our frame at the time. That handler may never return.
thread_local const void* passed_on = nullptr;
thread_local uintptr_t passing_frame = 0;

// A handler that was installed after ours may hand the signal back.
void pass_on(const struct sigaction& earlier, int signal, siginfo_t* info, void* context) {
  const auto frame = std::bit_cast<uintptr_t>(__builtin_frame_address(0));
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN ||
      (passed_on == info && frame < passing_frame)) {
    std::signal(signal, SIG_DFL);
    if (signal != SIGSEGV || info->si_code <= 0) std::raise(signal);
    return;
  }
  passed_on = info;
  passing_frame = frame;
  (earlier.sa_flags & SA_SIGINFO) != 0 ? earlier.sa_sigaction(signal, info, context)
                                       : earlier.sa_handler(signal);
}

void on_signal(int signal, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const int error = errno;
  if (signal == SIGTRAP) {
    if (!std::exchange(is_stepping, false)) return pass_on(earlier_trap, signal, info, context);
    registers[REG_EFL] &= ~kTrapFlag;
    traps->after_step();
  } else {
    const PageTraps::Access access{std::bit_cast<uint64_t>(info->si_addr),
                                   (registers[REG_ERR] & kWriteFault) != 0,
                                   std::bit_cast<const void*>(registers[REG_RIP])};
    const PageTraps::Outcome outcome =
        info->si_code == SEGV_ACCERR ? traps->on_fault(access) : PageTraps::Outcome::NotOurs;
    if (outcome == PageTraps::Outcome::NotOurs) return pass_on(earlier_segv, signal, info, context);
    is_stepping |= outcome == PageTraps::Outcome::Step;
    if (is_stepping) registers[REG_EFL] |= kTrapFlag;
  }
  errno = error;
}

}  // namespace

void PageTraps::install() {
  traps = this;
  struct sigaction own{};
  own.sa_sigaction = on_signal;
  own.sa_flags = SA_SIGINFO | SA_NODEFER;
  for (const auto& [signal, earlier] : {std::pair(SIGSEGV, &earlier_segv), {SIGTRAP, &earlier_trap}}) {
    struct sigaction present{};
    if (sigaction(signal, &own, &present) == 0 && present.sa_sigaction != on_signal) *earlier = present;
  }
}

}  // namespace softwarp
