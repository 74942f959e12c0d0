softwarp_library(check EXCEPT ^symbolizer/ USES engine PRIVATELY ${CMAKE_DL_LIBS})
target_compile_options(softwarp_check PRIVATE -Wno-psabi)

# A library of its own, loaded for the first finding, so that no other run pays for starting LLVM.
softwarp_shared_library(softwarp-symbolizer symbolizer/symbolizer.map symbolizer/symbolizer.cpp softwarp_options external::llvm)
target_link_options(softwarp-symbolizer PRIVATE LINKER:--wrap=__cxa_atexit $<$<CONFIG:Release>:LINKER:--strip-all>)
add_dependencies(softwarp_check softwarp-symbolizer)
