softwarp_library(timing USES engine)
target_compile_options(softwarp_timing PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
