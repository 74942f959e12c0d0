softwarp_broad_case(ptx_sharing CHECKED FLAGS -arch=sm_80)
softwarp_broad_case(ptx_textures FLAGS --extended-lambda)
