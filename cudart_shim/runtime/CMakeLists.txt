# The same source makes the runtime of each major version, against that toolkit's headers.
foreach(major IN LISTS SOFTWARP_CUDA_MAJORS)
  file(STRINGS ${CUDA${major}_INCLUDE_DIR}/driver_types.h error_names REGEX "^ +cuda(Success|Error[A-Za-z0-9]+) += +[0-9]+")
  list(TRANSFORM error_names REPLACE "^ +([A-Za-z0-9]+).*" "ERROR_NAME(\\1)\n")
  list(JOIN error_names "" error_names)
  file(CONFIGURE OUTPUT ${major}/error_names.inc CONTENT "${error_names}")

  softwarp_library(runtime${major} EXCEPT cuda12 USES core)
  target_include_directories(softwarp_runtime${major} SYSTEM
    PUBLIC ${CUDA${major}_INCLUDE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${major})
  # So that `isolate_runtime` can make every symbol local.
  target_compile_options(softwarp_runtime${major} PUBLIC -fno-gnu-unique -Wno-deprecated-declarations)
  if(major EQUAL 12)
    target_sources(softwarp_runtime12 PRIVATE cuda12.cpp)
    # So that tools see each file once.
    set_target_properties(softwarp_runtime12 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()
