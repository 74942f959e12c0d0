#include "sim/tools/check/tasks/host_guard.h"

#include <sys/mman.h>

#include "sim/tools/check/tasks/message.h"

namespace softwarp::check {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;
// An access beside the guarded bytes of a page is let through by itself, which takes two signals. When there
// have been too many, the page is given up.
constexpr uint32_t kFirstSteps = 4096, kStepsForEachJob = 4;

thread_local bool is_device_thread = false;

void protect(uint64_t first_page, uint64_t end_page, int rights) {
  mprotect(memory::to_pointer(first_page * kPageBytes), (end_page - first_page) * kPageBytes, rights);
}

}  // namespace

void HostGuard::act_for_device() { is_device_thread = true; }

// A registered range may share its first and last pages with anything, our own data too.
Footprint HostGuard::on_host(const Footprint& footprint) const {
  Footprint part;
  if (!allocations_.has_some_on_host()) return part;
  for (const auto& [first_page, end_page, touch] : footprint.stretches()) {
    for (const Allocations::Pointer& region :
         allocations_.in_use({first_page * kPageBytes, end_page * kPageBytes})) {
      const memory::Range own = region->allocation.kind == memory::Kind::Registered
                                    ? region->range().shrunk_to(kPageBytes)
                                    : region->range().grown_to(kPageBytes);
      const uint64_t first = std::max(first_page, own.begin / kPageBytes);
      const uint64_t end = std::min(end_page, own.end / kPageBytes);
      if (!region->is_on_device() && first < end) part.add(first, end, touch);
    }
  }
  return part;
}

// A system call on a protected page fails. So the ends of a large range stay open if they leave room for
// another, which the program may well be reading a file into.
bool HostGuard::leaves_room(const Footprint& footprint, const Footprint::Stretch& stretch) const {
  if (stretch.touch.bytes.is_whole()) return false;
  const Allocations::Pointer region = allocations_.containing(stretch.first_page * kPageBytes);
  Footprint rest;
  rest.add(stretch.first_page, stretch.first_page + 1, {.bytes = PageBytes().without(stretch.touch.bytes)});
  if (!region || !rest.reaches(region->range())) return false;
  return std::ranges::any_of(footprint.stretches(), [&](const Footprint::Stretch& other) {
    return other.touch.bytes.is_whole() &&
           (other.end_page == stretch.first_page || other.first_page == stretch.end_page);
  });
}

// The host may use atomics too, and we cannot tell.
void HostGuard::add(const JobPtr& job, const Footprint& footprint) {
  Footprint guarded;
  for (const Footprint::Stretch& stretch : footprint.stretches()) {
    if (!is_strong(stretch.touch.use) && !leaves_room(footprint, stretch))
      guarded.add(stretch.first_page, stretch.end_page, stretch.touch);
  }
  const std::scoped_lock lock(mutex_);
  if (guarded.stretches().empty() && !has_opened_) return;
  pending_.add(job, guarded);
  steps_left_ = changes_ == 0 ? kFirstSteps : std::min(steps_left_ + kStepsForEachJob, kFirstSteps);
  update();
}

void HostGuard::learn(const Moment& moment) {
  const std::scoped_lock lock(mutex_);
  known_.join(moment);
  if (!pending_.spans().empty()) update();
}

void HostGuard::forget(memory::Range range) {
  const std::scoped_lock lock(mutex_);
  if (pending_.spans().empty()) return;
  pending_.forget(range);
  update();
}

void HostGuard::update() {
  pending_.drop(0, UINT64_MAX, [&](const History::Past& past) { return known_.is_after(*past.job); });
  std::vector<Protection> wanted;
  for (const auto& [first_page, span] : pending_.spans()) {
    const bool is_written =
        std::ranges::any_of(span.pasts, [](const History::Past& past) { return writes(past.touch.use); });
    const int rights = is_written ? PROT_NONE : PROT_READ;
    const bool goes_on =
        !wanted.empty() && wanted.back().end_page == first_page && wanted.back().rights == rights;
    goes_on ? void(wanted.back().end_page = span.end_page)
            : wanted.push_back({first_page, span.end_page, rights});
  }
  for (const Protection& old : in_force_) {
    if (!std::ranges::binary_search(wanted, old)) protect(old.first_page, old.end_page, kOpen);
  }
  if (!wanted.empty() && wanted != in_force_) install();
  for (const Protection& next : wanted) {
    if (!std::ranges::binary_search(in_force_, next)) protect(next.first_page, next.end_page, next.rights);
  }
  in_force_ = std::move(wanted);
  has_opened_ = false;
  ++changes_;
}

// Another thread may have opened the page since it trapped. If nothing has changed when it traps again, it
// was not we.
PageTraps::Outcome HostGuard::on_stray_fault(uint64_t address) {
  static thread_local std::pair<uint64_t, uint64_t> last;
  const std::pair now(address, changes_);
  return std::exchange(last, now) == now ? Outcome::NotOurs : Outcome::Retry;
}

PageTraps::Outcome HostGuard::on_fault(const Access& access) {
  const uint64_t page = access.address / kPageBytes;
  std::unique_lock lock(mutex_, std::defer_lock);
  const bool is_forked =
      getpid() != process_;  // then no other thread is left, and the lock may never come free
  if (!is_forked) lock.lock();
  const auto own = std::ranges::upper_bound(in_force_, page, {}, &Protection::end_page);
  if (own == in_force_.end() || own->first_page > page) return on_stray_fault(access.address);
  if (is_device_thread || is_forked) {
    protect(own->first_page, own->end_page, kOpen);
    in_force_.erase(own);
    has_opened_ = true;
    ++changes_;
    return Outcome::Retry;
  }
  const History::Span& span = pending_.first_from(page)->second;
  const auto conflict = std::ranges::find_if(span.pasts, [&](const History::Past& past) {
    return (access.writes || writes(past.touch.use)) && past.touch.bytes.has(access.address % kPageBytes);
  });
  if (conflict != span.pasts.end()) {
    const History::Past& past = *conflict;
    log_.add(describe_host_race(log_, allocations_, past, access.address, access.writes,
                                interrupted_host_call(access.instruction)));
    pending_.drop(0, UINT64_MAX, [job = past.job, place = past.touch.place](const History::Past& each) {
      return each.job == job && each.touch.place == place;
    });
  } else if (steps_left_ == 0) {
    pending_.drop(page, page + 1, [](const History::Past&) { return true; });
  } else {
    --steps_left_;
    protect(page, page + 1, kOpen);
    stepping_.push_back({page, page + 1, kOpen});
    return Outcome::Step;
  }
  update();
  return Outcome::Retry;
}

void HostGuard::after_step() {
  const std::scoped_lock lock(mutex_);
  for (const Protection& open : std::exchange(stepping_, {})) {
    const auto own = std::ranges::upper_bound(in_force_, open.first_page, {}, &Protection::end_page);
    if (own != in_force_.end() && own->first_page <= open.first_page)
      protect(open.first_page, open.end_page, own->rights);
  }
}

}  // namespace softwarp::check
