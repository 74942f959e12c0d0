softwarp_library(support)
