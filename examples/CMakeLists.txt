# examples/ctest is a project of its own. These are built beside the benchmarks.
set(PROGRAM_DIR ${PROJECT_BINARY_DIR}/benchmarks)

# These show what to change in a kernel, so `make NAME` profiles them.
foreach(name coalescing corner_turning coarsening bank_conflicts vector_loads double_buffering)
  softwarp_benchmark(tutorial/${name}.cu PROFILE -O2)
endforeach()

# Without fused multiply-adds, the host and the device agree on every pixel.
find_library(PNG_LIBRARY png REQUIRED)
find_path(PNG_INCLUDE_DIR png.h REQUIRED)
cmake_path(GET PNG_LIBRARY PARENT_PATH png_dir)
softwarp_benchmark(ray/ray.cu ${NATIVE_FLAGS} -fmad=false -Xcompiler=-ffp-contract=off -isystem ${PNG_INCLUDE_DIR} -L${png_dir} -lpng)
