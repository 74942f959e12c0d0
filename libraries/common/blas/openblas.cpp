// What OpenBLAS's archive needs from us in order to be a guest in a program.
#include <algorithm>
#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's and gfortran's names
extern "C" {

// It starts no threads. Our workers share its large products, and several streams may call it at once.
int __wrap_openblas_num_threads_env() { return 1; }

// LAPACK's one use of the Fortran runtime: a string that is cut short, or padded with spaces.
void _gfortran_concat_string(size_t size, char* result, size_t first_size, const char* first,
                             size_t second_size, const char* second) {
  char* next = std::copy_n(first, std::min(size, first_size), result);
  next = std::copy_n(second, std::min<size_t>(result + size - next, second_size), next);
  std::fill(next, result + size, ' ');
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
