set(PROGRAM_DIR ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROGRAM_DIR})
cmake_path(REPLACE_FILENAME CUDA13_NVCC ptxas OUTPUT_VARIABLE ptxas)

# Not find_package(GTest): conda-forge's ANTLR package overwrites the files that it would read.
foreach(library gmock gtest gtest_main mpfr)
  find_library(${library}_LIBRARY ${library} REQUIRED)
endforeach()
find_path(GMOCK_INCLUDE_DIR gmock/gmock.h REQUIRED)
include(GoogleTest)

function(add_test_program name)
  add_executable(${name})
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <filesystem> <format> <random>)
  target_link_libraries(${name} PRIVATE
    softwarp_support ${gmock_LIBRARY} ${gtest_main_LIBRARY} ${gtest_LIBRARY} Threads::Threads ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${GMOCK_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}" CMAKE_PROGRAM="${CMAKE_COMMAND}")
  # Tests spend their time in the product, and optimising their macros would take longer than running them.
  # GoogleTest compares our unsigned counts with plain literals.
  target_compile_options(${name} PRIVATE -O0 -Wno-sign-compare)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

# These call the code directly.
add_test_program(unit_tests softwarp_core external::cuda_headers ${mpfr_LIBRARY})
softwarp_sources(unit_tests common cudart_shim/core frontend fuzz report sim support EXCEPT "/oracles/|fuzz/main")
target_compile_definitions(unit_tests PRIVATE PTXAS="${ptxas}")

# The tests of what instructions do, once more in compiled code.
foreach(suite AsyncCopies Barriers Clusters Collectives Divergence FloatInstructions IntegerInstructions Isa Matrices
              Mbarriers Progress Ptx PtxSyntax Tma Wgmma)
  add_test(NAME compiled.${suite} COMMAND unit_tests --gtest_filter=${suite}.*)
  set_tests_properties(compiled.${suite} PROPERTIES ENVIRONMENT MACHINE_COMPILES=1 TIMEOUT 600)
endforeach()

# These run the softwarp tool in a shell.
add_test_program(cli_tests nlohmann_json::nlohmann_json util)
softwarp_sources(cli_tests cli EXCEPT /programs/)
target_compile_definitions(cli_tests PRIVATE CUDA_COMPILER="${CUDA13_NVCC}" CXX_COMPILER="${CMAKE_CXX_COMPILER}"
  $<$<BOOL:${CUDA12_NVCC}>:HAS_CUDA12>)

# The rest are CUDA programs that check themselves.
foreach(folder cli/programs cudart_shim frontend libraries sim)
  add_subdirectory(${folder})
endforeach()
