# Files with many handlers spend their time in those, and are better built side by side.
softwarp_library(engine EXCEPT ^jit/ ALONE "^interpreter/(arithmetic/|memory/load_store|tensor/products)"
  USES semantics PRIVATELY Threads::Threads)

# Rows are read as several types. Threading jumps would turn the lane loops' selections into branches, which
# do not vectorise.
target_compile_options(softwarp_engine PRIVATE
  -fno-strict-aliasing $<$<CXX_COMPILER_ID:GNU>:-fno-thread-jumps> -Wno-psabi $<$<NOT:$<CONFIG:Debug>>:-O3>)

add_subdirectory(jit)
