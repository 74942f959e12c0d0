// It runs itself under `softwarp check`, where `ulimit -f 0` keeps its records from the tool. That must not
// pass.
#include <cstdio>
#include <cstdlib>
#include <string>
__global__ void overrun(int* p) { p[100] = 1; }
int main(int argc, char** argv) {
  if (argc > 1) {
    int* p;
    cudaMalloc(&p, 4);
    overrun<<<1, 1>>>(p);
    cudaDeviceSynchronize();
    return 0;
  }
  const std::string command =
      std::string("ulimit -f 0; softwarp check ") + argv[0] + " child >/dev/null 2>&1";
  const int status = system(command.c_str());  // NOLINT(bugprone-command-processor): the test's own command
  puts(status != 0 ? "ok" : "check exited with 0 after an out-of-bounds write");
  return status == 0;
}
