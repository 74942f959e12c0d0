softwarp_library(library_common USES support)
target_link_libraries(softwarp_library_common PUBLIC external::cuda_headers Threads::Threads PRIVATE external::openblas)
target_compile_options(softwarp_library_common PUBLIC -Wno-deprecated-declarations -fno-strict-aliasing)
