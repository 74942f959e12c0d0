softwarp_library(binary USES ir PRIVATELY external::lz4 external::zstd)
