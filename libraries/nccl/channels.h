// The memory that a communicator's ranks share, in one process or in several: a queue of bytes from each rank
// to each.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <string>

namespace softwarp::libs::nccl {

// It has one writer and one reader. New shared memory is all zeros, which is an empty one.
class Queue {
 public:
  // These take what fits or what is there, and say how much that was.
  size_t write(std::span<const std::byte> bytes);
  size_t read(std::span<std::byte> bytes);

 private:
  static constexpr size_t kCapacity = 1 << 17;

  alignas(64) std::atomic<uint64_t> written_;
  alignas(64) std::atomic<uint64_t> read_;
  std::array<std::byte, kCapacity> bytes_;
};

// Sends and receives need not be in step with collectives, so each kind has its own queues.
enum class Traffic : uint8_t { Collective, PointToPoint };

class Channels {
 public:
  // Only the same user can open the memory. Throws Failure.
  Channels(std::string name, int ranks, int rank, int gpu);
  ~Channels();
  Channels(const Channels&) = delete;
  Channels& operator=(const Channels&) = delete;

  // Then the memory loses its name, so nothing is left behind however the processes end. Throws Failure.
  void wait_for_all() const;
  Queue& queue(Traffic traffic, int from, int to) const;
  // By ending its communicator, or its process.
  bool has_left(int rank) const;

 private:
  struct Member {
    std::atomic<int> gpu_plus_one;  // 0 until it has joined
    int ranks;
  };
  static constexpr size_t kMostRanks = 512;

  std::span<Member> members() const { return {static_cast<Member*>(memory_), static_cast<size_t>(ranks_)}; }
  size_t size() const { return (kMostRanks * sizeof(Member)) + (sizeof(Queue) * 2 * ranks_ * ranks_); }

  std::string name_;
  int ranks_;
  int descriptor_ = -1;
  void* memory_ = nullptr;
};

}  // namespace softwarp::libs::nccl
