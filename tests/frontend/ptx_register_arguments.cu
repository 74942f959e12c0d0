// Vector and predicate registers as the arguments and results of a .func. ptxas accepts both.
#include <cuda.h>
#include <cstdio>
#include <initializer_list>
const char* ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.func (.reg .v2 .u32 r) flip(.reg .v2 .u32 a) { mov.u32 r.x, a.y; mov.u32 r.y, a.x; ret; }
.func (.reg .u32 half, .reg .pred odd) halve(.reg .u32 a) {
  .reg .u32 t;
  and.b32 t, a, 1; setp.ne.u32 odd, t, 0; shr.u32 half, a, 1; ret;
}
.visible .entry vectors(.param .u64 p) {
  .reg .u64 q; .reg .v2 .u32 v;
  ld.param.u64 q, [p]; mov.v2.u32 v, {1, 3}; call (v), flip, (v); st.v2.u32 [q], v; ret;
}
.visible .entry predicates(.param .u64 p) {
  .reg .u64 q; .reg .u32 a, h; .reg .pred odd;
  ld.param.u64 q, [p]; mov.u32 a, 7; call (h, odd), halve, (a); st.u32 [q], h; @odd st.u32 [q+4], 1; ret;
})";
int main() {
  bool ok = true;
  for (const char* name : {"vectors", "predicates"}) {
    unsigned *out, got[2] = {};
    cudaDeviceReset();
    cudaMalloc(&out, 8);
    cudaMemset(out, 0, 8);
    CUmodule module;
    CUfunction kernel;
    void* args[] = {static_cast<void*>(&out)};
    ok &= !cuModuleLoadData(&module, ptx) && !cuModuleGetFunction(&kernel, module, name) &&
          !cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, args, nullptr) &&
          !cudaMemcpy(got, out, 8, cudaMemcpyDeviceToHost) && got[0] == 3 && got[1] == 1;
  }
  puts(ok ? "ok" : "FAILED");
  return !ok;
}
