softwarp_library(semantics USES device ir memory)
target_compile_options(softwarp_semantics PRIVATE -fno-strict-aliasing $<$<NOT:$<CONFIG:Debug>>:-O3>)
