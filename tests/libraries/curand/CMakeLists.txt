softwarp_case(rand_seed_keeps_offset FLAGS -lcurand)
# tests/cli/library_test.cpp compares its output with that of NVIDIA's host generators.
softwarp_nvcc(random_calls random_calls.cu -lcurand)
