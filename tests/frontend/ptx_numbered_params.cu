// A run of .param variables declared at once, as in GCC's offload code ("Parameterized Variable Names" in the
// PTX manual).
#include "../common/check.h"

extern "C" __device__ __noinline__ int difference(int a, int b) { return a - b; }
__global__ void call(int* out, int a) {
  out[0] = difference(a, 1);
  asm volatile(
      "{ .param .b32 arg<2>; .param .b32 result; st.param.b32 [arg0], %1; st.param.b32 [arg1], %2;\n"
      "call.uni (result), difference, (arg0, arg1); ld.param.b32 %0, [result]; }"
      : "=r"(out[1])
      : "r"(a), "r"(8));
  out[2] = difference(3, out[0]);
}

int main() {
  int* out = device_zeros<int>(3);
  call<<<1, 1>>>(out, 50);
  EQ(to_host(out, 3)[1], 42);
  return ok();
}
