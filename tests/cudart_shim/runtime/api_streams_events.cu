// Work in a stream is asynchronous and ordered: a host function holds one stream back, an event
// carries that wait to a second stream, and several host threads then use streams of their own.
#include <atomic>
#include <chrono>
#include <thread>
#include "../../common/check.h"

__global__ void append(u32* digits, u32 digit) { *digits = *digits * 10 + digit; }

std::atomic<bool> gate_open{false}, gate_gave_up{false};
void CUDART_CB gate(void*) {
  for (int ms = 0; !gate_open; ms++) {
    if (ms == 3000) {
      gate_gave_up = true;
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}
void CUDART_CB snapshot(void* p) { ((u32*)p)[1] = ((u32*)p)[0]; }

void worker(u32 id, u32* digits) {
  for (u32 i = 0; i < 6; i++) append<<<1, 1, 0, cudaStreamPerThread>>>(digits, (id + i) % 10);
  CK(cudaGetLastError());
  CK(cudaStreamSynchronize(cudaStreamPerThread));
}

int main() {
  u32 *digits = device_zeros<u32>(1), *pinned;
  CK(cudaMallocHost(&pinned, 2 * sizeof(u32)));
  pinned[0] = pinned[1] = 0;
  cudaStream_t first, second;
  cudaEvent_t start, handover, never_recorded;
  for (auto s : {&first, &second}) CK(cudaStreamCreateWithFlags(s, cudaStreamNonBlocking));
  for (auto e : {&start, &handover, &never_recorded}) CK(cudaEventCreate(e));

  CK(cudaEventRecord(start, first));
  CK(cudaStreamWaitEvent(first, never_recorded));  // waits for nothing
  append<<<1, 1, 0, first>>>(digits, 1);           // also loads the kernel before the gate shuts
  CK(cudaStreamSynchronize(first));

  CK(cudaLaunchHostFunc(first, gate, nullptr));
  append<<<1, 1, 0, first>>>(digits, 2);
  CK(cudaEventRecord(handover, first));
  CK(cudaStreamWaitEvent(second, handover));
  append<<<1, 1, 0, second>>>(digits, 3);
  CK(cudaGetLastError());
  EQ(gate_gave_up.load(), false);
  EQ(cudaEventQuery(handover), cudaErrorNotReady);
  EQ(cudaStreamQuery(second), cudaErrorNotReady);
  (void)cudaGetLastError();
  gate_open = true;

  CK(cudaMemcpyAsync(pinned, digits, sizeof(u32), cudaMemcpyDeviceToHost, second));
  CK(cudaLaunchHostFunc(second, snapshot, pinned));
  CK(cudaStreamSynchronize(second));
  EQ(pinned[1], 123);
  CK(cudaEventQuery(handover));
  float ms = -1;
  CK(cudaEventElapsedTime(&ms, start, handover));
  EQ(ms >= 0, true);

  u32* each = device_zeros<u32>(4);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (u32 id = 0; id < 4; id++) threads.emplace_back(worker, id + 1, each + id);
  for (auto& t : threads) t.join();
  auto got = to_host(each, 4);
  for (int id = 0; id < 4; id++) EQ_AT(id, got[id], 123456 + 111111 * id);
  for (auto e : {start, handover, never_recorded}) CK(cudaEventDestroy(e));
  for (auto s : {first, second}) CK(cudaStreamDestroy(s));
  CK(cudaFreeHost(pinned));
  return ok();
}
