softwarp_library(jit EXCEPT ^llvm/ ALONE formula USES engine PRIVATELY Threads::Threads ${CMAKE_DL_LIBS})
# Rows are read as several types.
target_compile_options(softwarp_jit PRIVATE -fno-strict-aliasing)

# Its thousands of small templates run once for each instruction that is compiled.
set_source_files_properties(emit/formula.cpp PROPERTIES COMPILE_OPTIONS -fno-inline-functions)

softwarp_shared_library(softwarp-jit llvm/backend.map "llvm/backend.cpp;llvm/ternary_logic.cpp"
  softwarp_options external::llvm)
target_link_options(softwarp-jit PRIVATE
  LINKER:--wrap=__cxa_atexit $<$<CONFIG:Release>:LINKER:--strip-all>)
add_dependencies(softwarp_jit softwarp-jit)
