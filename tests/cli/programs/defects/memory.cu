// Accesses in the wrong place or at the wrong time, and values that nothing wrote.
#include "cases.h"

__constant__ int table[8];
__device__ int totals[4];

__global__ void fill_bytes(char* out, unsigned count) {
  if (threadIdx.x < count) out[threadIdx.x] = 1;  // past_end
}

__global__ void read_at(const int* in, int index, int* out) {
  *out = in[index];  // before_start, after_free, after_async_free, null_pointer, misaligned
}

__global__ void add_one(const int* in, int* out) {
  *out = *in + 1;  // never_written, half_copied
}

__global__ void two_arrays(int* out, unsigned last) {
  __shared__ int first[32];
  __shared__ int second[32];
  second[threadIdx.x] = out[0];
  first[threadIdx.x == 31 ? last : threadIdx.x] = 1;  // shared_neighbour
  __syncthreads();
  out[1 + threadIdx.x] = first[0] + second[5];
}

__global__ void dynamic_tile(int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = 1;  // dynamic_shared
  __syncthreads();
  out[threadIdx.x] = tile[0];
}

__global__ void local_array(int* out, int index) {
  int values[7];
  for (int i = 0; i < 7; ++i) values[i] = out[i];
  out[0] = values[index];  // local_array
}

__global__ void constant_array(int* out, int index) { *out = table[index]; }  // constant_array

__global__ void heap_piece(int* out, bool frees_late) {
  volatile int* piece = static_cast<int*>(malloc(12));
  piece[0] = 1;
  if (!frees_late) free(const_cast<int*>(piece));
  *out = piece[0];  // heap_after_free
  if (frees_late) free(const_cast<int*>(piece));
}

__global__ void partial_sum(int* out, unsigned filled) {
  __shared__ int values[32];
  if (threadIdx.x < filled) values[threadIdx.x] = 1;
  __syncthreads();
  const int next = values[(threadIdx.x + 1) % 32];  // unwritten_shared
  out[threadIdx.x] = 2 * next;                      // and unwritten_shared
}

__device__ __noinline__ int doubled(int value) { return 2 * value; }

__global__ void count_positive(const int* in, int* count) {
  const int value = in[threadIdx.x];            // decides_branch
  if (doubled(value) > 0) atomicAdd(count, 1);  // and decides_branch
}

__global__ void gather(const unsigned* indices, int* out) {
  const unsigned index = indices[0];  // decides_address
  out[index % 4] = 1;                 // and decides_address
}

__global__ void accumulate(int* sum) { atomicAdd(sum, 1); }  // unwritten_counter

int main(int argc, char** argv) {
  const Cases cases = {
      {"past_end", [](bool mended) { fill_bytes<<<1, 32>>>(zeros<char>(13), mended ? 13 : 14); }},
      {"before_start", [](bool mended) { read_at<<<1, 1>>>(zeros(4), mended ? 0 : -1, zeros(1)); }},
      {"null_pointer", [](bool mended) { read_at<<<1, 1>>>(mended ? zeros(4) : nullptr, 0, zeros(1)); }},
      {"shared_neighbour", [](bool mended) { two_arrays<<<1, 32>>>(zeros(33), mended ? 31 : 32); }},
      {"dynamic_shared", [](bool mended) { dynamic_tile<<<1, 32, mended ? 128 : 124>>>(zeros(32)); }},
      {"local_array", [](bool mended) { local_array<<<1, 1>>>(zeros(8), mended ? 6 : 7); }},
      {"constant_array", [](bool mended) { constant_array<<<1, 1>>>(zeros(1), mended ? 7 : 8); }},
      {"misaligned",
       [](bool mended) {
         read_at<<<1, 1>>>(reinterpret_cast<int*>(zeros<char>(16) + (mended ? 4 : 2)), 0, zeros(1));
       }},
      {"after_free",
       [](bool mended) {
         int* in = zeros(4);
         if (!mended) cudaFree(in);  // and after_free
         read_at<<<1, 1>>>(in, 0, zeros(4));
       }},
      {"after_async_free",
       [](bool mended) {
         int* in = nullptr;
         cudaMallocAsync(&in, 16, nullptr);
         cudaMemsetAsync(in, 0, 16);
         if (!mended) cudaFreeAsync(in, nullptr);
         read_at<<<1, 1>>>(in, 0, zeros(1));
         if (mended) cudaFreeAsync(in, nullptr);
       }},
      {"heap_after_free", [](bool mended) { heap_piece<<<1, 1>>>(zeros(1), mended); }},
      {"double_free",
       [](bool mended) {
         int* memory = zeros(4);
         cudaFree(memory);               // and double_free
         if (!mended) cudaFree(memory);  // double_free
       }},
      {"inner_free", [](bool mended) { cudaFree(zeros(4) + (mended ? 0 : 1)); }},  // inner_free
      {"long_copy",
       [](bool mended) {
         const int host[5] = {};
         cudaMemcpy(zeros(4), host, mended ? 16 : 17, cudaMemcpyHostToDevice);  // long_copy
       }},
      {"symbol_copy",
       [](bool mended) {
         const int host[5] = {};
         cudaMemcpyToSymbol(totals, host, mended ? 16 : 20);  // symbol_copy
       }},
      {"overlapping_copy",
       [](bool mended) {
         int* memory = zeros(8);
         cudaMemcpy(memory + (mended ? 4 : 3), memory, 16, cudaMemcpyDeviceToDevice);  // overlapping_copy
       }},
      {"leak",
       [](bool mended) {
         void* memory = nullptr;
         cudaMalloc(&memory, 100);  // leak
         if (mended) cudaFree(memory);
       }},
      {"never_written", [](bool mended) { add_one<<<1, 1>>>(mended ? zeros(1) : unwritten(1), zeros(1)); }},
      {"half_copied",
       [](bool mended) {
         int* first = unwritten(4);
         int* second = zeros(4);
         cudaMemset(first, 0, 8);
         cudaMemcpy(second, first, 16, cudaMemcpyDeviceToDevice);
         add_one<<<1, 1>>>(second + (mended ? 1 : 2), zeros(1));
       }},
      {"unwritten_shared", [](bool mended) { partial_sum<<<1, 32>>>(zeros(32), mended ? 32 : 31); }},
      {"decides_branch",
       [](bool mended) { count_positive<<<1, 8>>>(mended ? zeros(8) : unwritten(8), zeros(1)); }},
      {"decides_address",
       [](bool mended) { gather<<<1, 1>>>(mended ? zeros<unsigned>(1) : unwritten<unsigned>(1), zeros(4)); }},
      {"unwritten_counter", [](bool mended) { accumulate<<<1, 8>>>(mended ? zeros(1) : unwritten(1)); }},
  };
  return run_case(cases, argc, argv);
}
