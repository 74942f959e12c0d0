# NVIDIA's libraries for which softwarp has no stand-in. `softwarp doctor` names them.
softwarp_missing_library(FILE cudnn_ PREFIX cudnn)  # the parts that libcudnn loads
softwarp_missing_library(FILE cudss PREFIX cudss)
softwarp_missing_library(FILE cufile PREFIX cuFile)
softwarp_missing_library(FILE cusolverMg PREFIX cusolverMg)
softwarp_missing_library(FILE cusparseLt PREFIX cusparseLt)
softwarp_missing_library(FILE cutensor PREFIX cutensor)
softwarp_missing_library(FILE npp PREFIX npp)
softwarp_missing_library(FILE nvjpeg PREFIX nvjpeg STATIC_MARKER nvjpegCreateSimple)
softwarp_missing_library(FILE nvshmem PREFIX nvshmem)
