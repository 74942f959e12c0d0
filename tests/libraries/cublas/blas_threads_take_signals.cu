// POSIX, sigwait and pthread_sigmask: a program that blocks a signal first thing in main has it blocked in
// every thread. OpenBLAS must not start one without that when it is loaded.
#include <cublas_v2.h>
#include <signal.h>
#include <unistd.h>
#include <cstdio>

int main() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  cublasHandle_t handle;
  cublasCreate(&handle);
  kill(getpid(), SIGTERM);
  usleep(200000);
  int number = 0;
  sigwait(&set, &number);
  puts("ok");
}
