softwarp_library(ir USES support)
