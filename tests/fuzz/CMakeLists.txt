add_executable(fuzz_readers main.cpp readers.cpp)
target_link_libraries(fuzz_readers PRIVATE softwarp_binary softwarp_engine softwarp_isa softwarp_ptx softwarp_report atomic)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
