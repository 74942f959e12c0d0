// kind: host-race
// A slot of a registered host pool is given to a new owner while a backup into it is on its way. The host
// does wait for an event, but that was recorded before the backup.
// After: https://github.com/sgl-project/sglang/pull/28468
#include "../../../common/check.h"

int main() {
  const int slot = 4096;
  char* pool = (char*)std::aligned_alloc(4096, 2 * slot);
  std::memset(pool, 0, 2 * slot);
  CK(cudaHostRegister(pool, 2 * slot, cudaHostRegisterDefault));
  char* cache = to_device(std::vector<char>(2 * slot, 1));
  cudaStream_t backup;
  cudaEvent_t saved;
  CK(cudaStreamCreate(&backup));
  CK(cudaEventCreateWithFlags(&saved, cudaEventDisableTiming));
  CK(cudaMemcpyAsync(pool, cache, slot, cudaMemcpyDeviceToHost, backup));
  CK(cudaEventRecord(saved, backup));
  CK(cudaMemcpyAsync(pool + slot, cache + slot, slot, cudaMemcpyDeviceToHost, backup));  // AND
#ifdef FIXED
  CK(cudaEventRecord(saved, backup));
#endif
  CK(cudaEventSynchronize(saved));
  EQ(pool[0], 1);
  std::memset(pool + slot, 2, slot);  // FAULT
  CK(cudaStreamSynchronize(backup));
  for (int i = 0; i < slot; i++) EQ_AT(i, pool[slot + i], 2);
  CK(cudaHostUnregister(pool));
  std::free(pool);
  return ok();
}
