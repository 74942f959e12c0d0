// Correct programs that look like races or overruns.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>

#include "../../common/check.h"

__global__ void fill(char* bytes, int first, int step, int count) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < count) bytes[first + (i * step)] = static_cast<char>(1 + first);
}

__global__ void count(int* counter) { atomicAdd(counter, 1); }

__global__ void publish(int* data, volatile int* flag) {
  *data = 42;
  __threadfence_system();
  *flag = 1;
}

__global__ void consume(const int* data, const volatile int* flag, int* out) {
  while (*flag == 0) {
  }
  __threadfence();
  *out = *data;
}

__global__ void set_from(int* shifted, long long first) { shifted[first + threadIdx.x] = 3; }

__global__ void reset_when_last(unsigned* tickets) {
  if (threadIdx.x == 0 && atomicAdd(tickets, 1) == gridDim.x - 1) *tickets = 0;
}

__global__ void sum_in_place(int* out) {
  __shared__ int parts[32];
  parts[threadIdx.x] = 1;
  __syncwarp();
  int sum = parts[31 - threadIdx.x];
  for (int step = 16; step != 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) parts[0] = sum;
  __syncwarp();
  out[threadIdx.x] = parts[0];
}

__global__ void compare_with_next(const int* in, int* out) {
  const int own = in[threadIdx.x];
  if (__shfl_down_sync(~0U, own, 1) > own) __nanosleep(1);
  out[threadIdx.x] = own;
}

namespace {

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

template <class T>
T* pinned(size_t count) {
  T* memory = nullptr;
  CK(cudaMallocHost(&memory, count * sizeof(T)));
  std::fill_n(memory, count, 0);
  return memory;
}

void streams_share_words_but_no_byte() {
  constexpr int kCount = 1 << 15;
  char* bytes = device_zeros<char>(2 * kCount);
  int* counter = device_zeros<int>(1);
  for (const int parity : {0, 1}) {
    cudaStream_t stream = new_stream();
    fill<<<kCount / 256, 256, 0, stream>>>(bytes, parity, 2, kCount);
    count<<<1, 32, 0, stream>>>(counter);
  }
  EQ(to_host(bytes, 2)[1], 2);
  EQ(to_host(counter, 1)[0], 64);
}

void host_works_beside_a_kernels_bytes() {
  char* bytes = pinned<char>(64);
  fill<<<1, 32, 0, new_stream()>>>(bytes, 0, 2, 32);
  for (int round = 0; round < 200; ++round) {
    for (int odd = 1; odd < 64; odd += 2) ++static_cast<volatile char*>(bytes)[odd];
  }
  CK(cudaDeviceSynchronize());
  EQ(bytes[0], 1);
  EQ(bytes[1], static_cast<char>(200));
}

void host_reads_a_file_beside_a_copy() {
  constexpr int kChunk = 10000;
  char* chunks = pinned<char>(2 * kChunk);
  cudaStream_t stream = new_stream();
  CK(cudaMemcpyAsync(device_zeros<char>(kChunk), chunks, kChunk, cudaMemcpyHostToDevice, stream));
  const int file = open("/dev/zero", O_RDONLY);
  EQ(read(file, chunks + kChunk, kChunk), kChunk);
  if (fork() == 0) _exit(++chunks[0] == 1 ? 0 : 1);
  int status = -1;
  wait(&status);
  EQ(status, 0);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
  }
  EQ(read(file, chunks, kChunk), kChunk);
}

void flags_and_host_functions_order() {
  int* data = pinned<int>(1);
  volatile int* flag = pinned<int>(1);
  publish<<<1, 1, 0, new_stream()>>>(data, flag);
  while (*flag == 0) {
  }
  EQ(*data, 42);

  int* words = device_zeros<int>(3);
  consume<<<1, 1, 0, new_stream()>>>(words, words + 1, words + 2);
  publish<<<1, 1, 0, new_stream()>>>(words, words + 1);
  EQ(to_host(words, 3)[2], 42);

  static std::atomic<bool> is_done;
  cudaStream_t stream = new_stream();
  CK(cudaMemcpyAsync(data, words + 1, sizeof(int), cudaMemcpyDeviceToHost, stream));
  CK(cudaLaunchHostFunc(stream, [](void*) { is_done = true; }, nullptr));
  while (!is_done) {
  }
  EQ(*data, 1);
}

// The program's own handler still gets its own faults.
void program_handles_faults_too() {
  static sigjmp_buf back;
  std::signal(SIGSEGV, [](int) { siglongjmp(back, 1); });
  char* bytes = pinned<char>(32);
  fill<<<1, 32>>>(bytes, 0, 1, 32);
  auto* closed =
      static_cast<volatile char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  static int faults = 0;
  if (sigsetjmp(back, 1) != 0) ++faults;
  if (faults < 2) *closed = 1;
  EQ(faults, 2);
  CK(cudaDeviceSynchronize());
}

void pointer_is_shifted_by_the_host() {
  int* other = device_zeros<int>(1024);
  int* own = device_zeros<int>(32);
  const long long first = (reinterpret_cast<intptr_t>(own) - reinterpret_cast<intptr_t>(other + 8)) / 4;
  set_from<<<1, 32>>>(other + 8, first);
  EQ(to_host(own, 32)[31], 3);
}

void last_block_resets_its_counter() {
  unsigned* tickets = device_zeros<unsigned>(1);
  reset_when_last<<<256, 256>>>(tickets);
  EQ(to_host(tickets, 1)[0], 0);
}

void lane_overwrites_what_was_shuffled() {
  int* out = device_zeros<int>(32);
  sum_in_place<<<1, 32>>>(out);
  EQ(to_host(out, 32)[31], 32);
}

void last_lane_of_a_small_block_compares() {
  int* out = device_zeros<int>(4);
  compare_with_next<<<1, 4>>>(to_device(std::vector<int>{1, 2, 3, 4}), out);
  EQ(to_host(out, 4)[3], 4);
}

}  // namespace

int main() {
  streams_share_words_but_no_byte();
  host_works_beside_a_kernels_bytes();
  host_reads_a_file_beside_a_copy();
  flags_and_host_functions_order();
  program_handles_faults_too();
  pointer_is_shifted_by_the_host();
  last_block_resets_its_counter();
  lane_overwrites_what_was_shuffled();
  last_lane_of_a_small_block_compares();
  return ok();
}
