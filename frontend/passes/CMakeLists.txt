softwarp_library(passes SOURCES legalize.cpp USES ir)
