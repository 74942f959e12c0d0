// Kernel parameters of mixed size and alignment arrive intact, are copied at the launch, and are
// private to each thread once it writes to them. Uses both <<<>>> and cudaLaunchKernel.
#include "../common/check.h"

struct Empty {};
struct Three {
  unsigned char b[3];
};
struct Padded {
  signed char c;
  double d;
  short s;
};
struct alignas(16) Aligned {
  int i;
  s64 big;
};
struct Table {
  int v[700];
};
constexpr int FIELDS = 13, THREADS = 4;

__global__ void unpack(signed char c, double d, Three three, short s, Empty, Padded p, bool flag, Aligned a,
                       unsigned char u, float4 f, Table table, s64* out) {
  int t = (int)threadIdx.x;
  table.v[t * 200] += 1000000;
  __syncthreads();
  s64* o = out + t * FIELDS;
  o[0] = c;
  o[1] = (s64)(d * 4);
  o[2] = three.b[t % 3];
  o[3] = s;
  o[4] = p.c;
  o[5] = (s64)(p.d * 4);
  o[6] = p.s;
  o[7] = flag;
  o[8] = a.i + a.big;
  o[9] = u;
  o[10] = (s64)(f.x + f.y * 10 + f.z * 100 + f.w * 1000);
  o[11] = table.v[t * 200];
  o[12] = table.v[(t + 1) % THREADS * 200] + table.v[699];
}

int main() {
  signed char c = -7;
  double d = 1e12 + 0.25;
  Three three{{200, 1, 255}};
  short s = -30000;
  Empty empty;
  Padded p{-128, -2.75, 12345};
  bool flag = true;
  Aligned a{-5, 1ll << 40};
  unsigned char u = 0xf0;
  float4 f = make_float4(1, 2, 3, 4);
  Table table;
  for (int way = 0; way < 2; way++) {
    s64* out = device_zeros<s64>(THREADS * FIELDS);
    for (int i = 0; i < 700; i++) table.v[i] = i * 3;
    void* args[] = {&c, &d, &three, &s, &empty, &p, &flag, &a, &u, &f, &table, (void*)&out};
    if (way == 0)
      unpack<<<1, THREADS>>>(c, d, three, s, empty, p, flag, a, u, f, table, out);
    else
      CK(cudaLaunchKernel(unpack, dim3(1), dim3(THREADS), args, 0, nullptr));
    std::memset(&table, 0xee, sizeof table);  // too late to matter
    auto got = to_host(out, THREADS * FIELDS);
    for (int t = 0; t < THREADS; t++) {
      s64 want[FIELDS] = {-7,
                          4000000000001,
                          three.b[t % 3],
                          -30000,
                          -128,
                          -11,
                          12345,
                          1,
                          (1ll << 40) - 5,
                          240,
                          4321,
                          t * 600 + 1000000,
                          (t + 1) % THREADS * 600 + 699 * 3};
      for (int k = 0; k < FIELDS; k++) EQ_AT(way * 1000 + t * 100 + k, got[t * FIELDS + k], want[k]);
    }
  }
  return ok();
}
