add_executable(folding folding.cpp folding_differences.cpp form_kernels.cpp ptx_forms.cpp stored_constants.cpp)
add_executable(expansions expansions.cpp host_answers.cpp)
foreach(oracle folding expansions)
  target_link_libraries(${oracle} PRIVATE softwarp_support external::cuda_headers cuda)
  target_compile_definitions(${oracle} PRIVATE _GLIBCXX_ASSERTIONS)
endforeach()
target_include_directories(expansions SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
set_source_files_properties(expansions.cpp PROPERTIES COMPILE_OPTIONS "-O0;-frounding-math")

# NVIDIA's headers choose other instructions for each target.
set(targets 75 90)
foreach(target IN LISTS targets)
  softwarp_nvcc(expansions_${target}.ptx expansion_kernels.cu -ptx -arch=compute_${target})
endforeach()

# oracle(NAME ENGINE SLICE FULL COMMAND...) tests a slice. `make oracles` runs it in full.
function(oracle name engine slice full program)
  set(command softwarp run --device h100 --engine ${engine} $<TARGET_FILE:${program}> ${ARGN})
  add_test(NAME oracles.${name}.${engine} COMMAND ${command} ${slice})
  set_tests_properties(oracles.${name}.${engine} PROPERTIES ENVIRONMENT SOFTWARP_CACHE_MB=0 TIMEOUT 600
    FAIL_REGULAR_EXPRESSION "could not be compiled")
  set(full_runs ${full_runs} COMMAND ${command} ${full} PARENT_SCOPE)
endfunction()

oracle(folding interpreter 8 1 folding ${ptxas} sm_90)
oracle(folding jit 40 1 folding ${ptxas} sm_90)
foreach(target IN LISTS targets)
  set(ptx ${PROGRAM_DIR}/expansions_${target}.ptx)
  oracle(expansions_${target} interpreter "32;1" "2048;1" expansions ${ptx})
  oracle(expansions_${target} jit "8;1;${target}" "2048;1" expansions ${ptx})
endforeach()
add_custom_target(run-oracles ${full_runs} DEPENDS program-expansions_75.ptx program-expansions_90.ptx USES_TERMINAL VERBATIM)
