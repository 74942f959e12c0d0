softwarp_library(support PRIVATELY ${CMAKE_DL_LIBS})
