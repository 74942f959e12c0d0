softwarp_library(check USES engine report PRIVATELY ${CMAKE_DL_LIBS})
target_compile_options(softwarp_check PRIVATE -Wno-psabi)
