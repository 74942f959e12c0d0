softwarp_library(memory USES support)
