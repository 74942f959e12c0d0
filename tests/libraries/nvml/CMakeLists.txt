softwarp_library_case(nvml_agrees nvidia-ml 1 OPTIONS --gpus 2)
