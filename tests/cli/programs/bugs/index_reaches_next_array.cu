// kind: out-of-bounds
// A row index that is too large carries a pointer from a table into the next allocation, where it finds valid
// memory.
#include <cstdint>

#include "../../../common/check.h"

__global__ void clear_row(int* const* tables, long long row) {
  tables[0][(row * 32) + threadIdx.x] = 0;  // FAULT
}

int main() {
  int* first = device_zeros<int>(1024);
  int* second = to_device(std::vector<int>(1024, 7));
#ifdef FIXED
  const long long row = 31;
#else
  const long long row = (reinterpret_cast<intptr_t>(second) - reinterpret_cast<intptr_t>(first)) / 128;
#endif
  clear_row<<<1, 32>>>(to_device(std::vector<int*>{first}), row);
  EQ(to_host(second, 1)[0], 7);
  return ok();
}
