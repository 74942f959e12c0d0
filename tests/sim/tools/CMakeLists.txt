softwarp_case(check_aborts_without_memory CHECK FLAGS -O2)
# The check fails, since its kernel could not be checked, but the program goes on to its end.
set_tests_properties(program.check_aborts_without_memory.interpreter program.check_aborts_without_memory.jit
  PROPERTIES PASS_REGULAR_EXPRESSION "(^|\n)ok\n")
softwarp_case(check_keeps_freed_memory CHECK FLAGS -O2)

add_custom_target(run-test-barriers USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/remove_barriers.sh $<TARGET_FILE:softwarp> ${CUDA13_NVCC} DEPENDS softwarp)
softwarp_case(check_trusts_correct_programs CHECK OPTIONS --threads 2)
