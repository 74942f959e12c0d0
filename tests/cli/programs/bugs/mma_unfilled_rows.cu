// kind: uninitialized
// nvcc: -arch=sm_80
// The rows of a V tile past the sequence's end are left unwritten in shared memory, and a tensor-core product
// multiplies them by weights of zero. Any NaN or infinity there spoils every result.
#include <mma.h>
#include "../../../common/check.h"
using namespace nvcuda::wmma;

__global__ void weigh(int length, float* out) {
  __shared__ alignas(32) half p[256], v[256];
  for (int i = threadIdx.x; i < 256; i += 32) {
    p[i] = i % 16 < length ? 1.f : 0.f;
    if (i / 16 < length) v[i] = 2.f;
#ifdef FIXED
    else
      v[i] = 0.f;
#endif
  }
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, p, 16);
  load_matrix_sync(b, v, 16);
  mma_sync(c, a, b, c);
  store_matrix_sync(out, c, 16, mem_row_major);  // FAULT
}

int main() {
  float* out = device_zeros<float>(256);
  weigh<<<1, 32>>>(9, out);
  for (float x : to_host(out, 256)) EQ(bits(x), bits(18.f));
  return ok();
}
