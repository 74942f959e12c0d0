#include "libraries/nccl/channels.h"

#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <set>
#include <thread>
#include <utility>

#include "libraries/common/calls.h"

namespace softwarp::libs::nccl {
namespace {

// Each rank locks one byte of the file. The system lets go of it when the rank ends, however that happens.
flock lock_of(int rank) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = rank, .l_len = 1, .l_pid = 0};
}

}  // namespace

size_t Queue::write(std::span<const std::byte> bytes) {
  const uint64_t end = written_.load(std::memory_order_relaxed);
  const size_t count =
      std::min({bytes.size(), kCapacity - (end - read_.load()), kCapacity - (end % kCapacity)});
  std::copy_n(bytes.begin(), count, bytes_.begin() + (end % kCapacity));
  written_ = end + count;
  return count;
}

size_t Queue::read(std::span<std::byte> bytes) {
  const uint64_t start = read_.load(std::memory_order_relaxed);
  const size_t count = std::min({bytes.size(), written_.load() - start, kCapacity - (start % kCapacity)});
  std::copy_n(bytes_.begin() + (start % kCapacity), count, bytes.begin());
  read_ = start + count;
  return count;
}

Channels::Channels(std::string name, int ranks, int rank, int gpu) : name_(std::move(name)), ranks_(ranks) {
  if (std::cmp_greater(ranks, kMostRanks)) lack(text("more than {} ranks", kMostRanks));
  descriptor_ = shm_open(name_.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
  const flock lock = lock_of(rank);
  const bool is_free = descriptor_ < 0 || fcntl(descriptor_, F_OFD_SETLK, &lock) == 0;
  // Taking the pages now turns a full /dev/shm into an error, and not a SIGBUS.
  const bool has_room = descriptor_ >= 0 && posix_fallocate(descriptor_, 0, static_cast<off_t>(size())) == 0;
  memory_ = is_free && has_room ? mmap(nullptr, size(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0)
                                : MAP_FAILED;
  if (memory_ == MAP_FAILED) {
    if (descriptor_ >= 0) close(descriptor_);
    demand(is_free, "two callers have the same rank", ncclInvalidUsage);
    shm_unlink(name_.c_str());
    throw Failure{ncclSystemError, text("running without {} MB free in /dev/shm", (size() >> 20) + 1)};
  }
  members()[rank].ranks = ranks;
  members()[rank].gpu_plus_one = gpu + 1;
}

Channels::~Channels() {
  munmap(memory_, size());
  close(descriptor_);
}

void Channels::wait_for_all() const {
  std::set<int> gpus;
  bool do_all_agree = true;
  for (const Member& member : members()) {
    while (do_all_agree && member.gpu_plus_one == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    gpus.insert(member.gpu_plus_one);
    do_all_agree &= member.ranks == ranks_;
  }
  shm_unlink(name_.c_str());
  demand(do_all_agree, "the ranks disagree about their number", ncclInvalidUsage);
  demand(std::ssize(gpus) == ranks_,
         "two ranks use the same GPU; give each its own, and enough of them with --gpus", ncclInvalidUsage);
}

Queue& Channels::queue(Traffic traffic, int from, int to) const {
  auto* first = reinterpret_cast<Queue*>(members().data() + kMostRanks);
  return first[(((static_cast<int>(traffic) * ranks_) + from) * ranks_) + to];
}

bool Channels::has_left(int rank) const {
  flock lock = lock_of(rank);
  return fcntl(descriptor_, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

}  // namespace softwarp::libs::nccl
