// Support for the self-checking programs: print "ok" and exit 0, or print the first mismatch and exit 1.
#pragma once
#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

using u32 = unsigned;
using u64 = unsigned long long;
using s64 = long long;

template <class G, class W>
void check_eq(G got, W want, const char* what, s64 index, int line) {
  static_assert(!std::is_floating_point_v<G> && !std::is_floating_point_v<W>, "compare bits(x) instead");
  if ((s64)got == (s64)want) return;
  std::printf("line %d: %s", line, what);
  if (index >= 0) std::printf(" at %lld", index);
  std::printf(": got %lld (0x%llx), want %lld (0x%llx)\n", (s64)got, (u64)got, (s64)want, (u64)want);
  std::fflush(stdout);
  std::_Exit(1);
}
#define EQ_AT(i, got, want) check_eq((got), (want), #got, (i), __LINE__)
#define EQ(got, want) check_eq((got), (want), #got, -1, __LINE__)
#define CK(call) check_eq((call), cudaSuccess, #call, -1, __LINE__)
inline int ok() {
  std::puts("ok");
  return 0;
}

// Bit patterns, with every NaN folded into one: payloads are not specified.
inline u32 bits(float x) {
  u32 b;
  std::memcpy(&b, &x, 4);
  return x != x ? 0x7fffffffu : b;
}
inline u64 bits(double x) {
  u64 b;
  std::memcpy(&b, &x, 8);
  return x != x ? ~0ull >> 1 : b;
}

// Repeatable test data: the same value for the same index, on host and device.
__host__ __device__ inline u64 noise(u64 i) {
  u64 x = (i + 1) * 0xd1342543de82ef95ull;
  x = (x ^ x >> 29) * 0xaf251af3b0f025b5ull;
  return x ^ x >> 32;
}

template <class T>
T* to_device(const std::vector<T>& v) {
  T* p;
  CK(cudaMalloc(&p, v.size() * sizeof(T)));
  CK(cudaMemcpy((void*)p, (const void*)v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice));
  CK(cudaDeviceSynchronize());
  return p;
}
template <class T>
T* device_zeros(size_t n) {
  return to_device(std::vector<T>(n));
}
// Also checks that the launches made so far started and ended well.
template <class T>
std::vector<T> to_host(const T* p, size_t n) {
  CK(cudaGetLastError());
  CK(cudaDeviceSynchronize());
  std::vector<T> v(n);
  CK(cudaMemcpy(v.data(), p, n * sizeof(T), cudaMemcpyDeviceToHost));
  return v;
}

// For a call that should fail. It also clears the error.
#define FAILS(call, error) (EQ(call, error), static_cast<void>(cudaGetLastError()))

// CUDA 12 has the newest forms of some functions under other names.
#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#endif
