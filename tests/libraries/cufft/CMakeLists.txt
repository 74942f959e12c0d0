softwarp_library_case(fft_definition cufft 12)
