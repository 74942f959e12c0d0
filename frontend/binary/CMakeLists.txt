softwarp_library(binary USES support PRIVATELY external::lz4 external::zstd)
