// mov packs a register that was declared as a vector, not a list in braces, into a scalar. ptxas accepts it.
#include "../common/check.h"

__global__ void pack(u32* o, unsigned short x) {
  asm("{ .reg .v2 .b16 v; mov.v2.b16 v, {0x1234, %1}; mov.b32 %0, v; }" : "=r"(*o) : "h"(x));
}

int main() {
  u32* out = device_zeros<u32>(1);
  pack<<<1, 1>>>(out, 5);
  EQ(to_host(out, 1)[0], 0x51234);
  return ok();
}
