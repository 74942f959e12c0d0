set(semantics
  atomic bitwise collective compare control conversion convert floating half integer load_store move
  printf_format select system_calls)
list(TRANSFORM semantics REPLACE ".+" "semantics/\\0.cpp")

softwarp_library(exec
  SOURCES block.cpp call_stack.cpp execution.cpp fault.cpp host_services.cpp launch.cpp module_variables.cpp parallel_grid.cpp paths.cpp patience.cpp
          program.cpp register_layout.cpp simd.cpp warp.cpp ${semantics}
  USES device ir memory
  PRIVATELY Threads::Threads)

# Rows are read as several types. Results must not depend on whether the host can fuse a multiply and an add.
# No handler looks at errno or the exception flags, and saying so lets the lane loops vectorise.
target_compile_options(softwarp_exec PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi
  $<$<NOT:$<CONFIG:Debug>>:-O3>)
