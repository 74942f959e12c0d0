find_file(DRIVER_TYPES_HEADER driver_types.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${DRIVER_TYPES_HEADER} error_names REGEX "^ +cuda(Success|Error[A-Za-z0-9]+) += +[0-9]+")
list(TRANSFORM error_names REPLACE "^ +([A-Za-z0-9]+).*" "ERROR_NAME(\\1)\n")
list(JOIN error_names "" error_names)
file(CONFIGURE OUTPUT error_names.inc CONTENT "${error_names}")

softwarp_library(runtime
  SOURCES allocation.cpp api.cpp devices.cpp errors.cpp execution.cpp functions.cpp properties.cpp
          registration.cpp streams.cpp transfers.cpp
  USES core)
target_link_libraries(softwarp_runtime PUBLIC external::cuda_headers)
target_include_directories(softwarp_runtime SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
