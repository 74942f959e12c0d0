add_subdirectory(core)
add_subdirectory(runtime)
add_subdirectory(driver)

# Writes entry_points.cpp from `template`, jumps.cpp and supported.inc into `folder`: see GenerateExports.cmake.
function(generate_exports folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TEMPLATE;TABLE;OURS;REAL;PREFIX;LIBRARY;ROUTINES" "")
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports)
  cmake_path(ABSOLUTE_PATH arg_TEMPLATE)
  add_custom_command(OUTPUT ${folder}/entry_points.cpp ${folder}/jumps.cpp ${folder}/supported.inc VERBATIM
    DEPENDS ${arg_OURS} ${here}/GenerateExports.cmake ${here}/jumps.cpp.in ${arg_TEMPLATE} ${arg_ROUTINES}
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DREAL=${arg_REAL} -DOURS=$<TARGET_FILE:${arg_OURS}> -DPREFIX=${arg_PREFIX}
            -DTEMPLATE=${arg_TEMPLATE} -DTABLE=${arg_TABLE} -DLIBRARY=${arg_LIBRARY} -DROUTINES=${arg_ROUTINES}
            -DFOLDER=${folder} -P ${here}/GenerateExports.cmake)
endfunction()

# Both runtimes live in the core, with the same names for functions and for structures that differ. So each is
# first linked into one object file, of which the rest sees only the tables of entry points. The driver calls the
# newest runtime, so it is in that one's.
function(isolate_runtime major)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${major})
  set(archives softwarp_runtime${major})
  generate_exports(${folder} TEMPLATE exports/runtime_table.cpp.in TABLE softwarp_runtime_${major}
    OURS ${archives} REAL ${CUDA${major}_RUNTIME} PREFIX "__cuda|cuda|softwarp")
  add_library(entry_points${major} OBJECT ${folder}/entry_points.cpp)
  set(driver)
  if(major EQUAL 13)
    target_sources(entry_points13 PRIVATE ${driver_folder}/entry_points.cpp)
    set(driver --whole-archive $<TARGET_FILE:softwarp_driver> --no-whole-archive)
    list(APPEND archives softwarp_driver)
  endif()
  target_link_libraries(entry_points${major} PRIVATE ${archives})
  add_custom_command(OUTPUT ${folder}/runtime.o VERBATIM COMMAND_EXPAND_LISTS
    DEPENDS ${archives} entry_points${major} $<TARGET_OBJECTS:entry_points${major}>
    COMMAND ${CMAKE_LINKER} --relocatable --force-group-allocation -o ${folder}/runtime.o
            $<TARGET_OBJECTS:entry_points${major}> ${driver} $<TARGET_FILE:softwarp_runtime${major}>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=softwarp_* ${folder}/runtime.o)
  target_sources(softwarp-core PRIVATE ${folder}/runtime.o)
endfunction()

set(driver_folder ${CMAKE_CURRENT_BINARY_DIR}/libcuda)
generate_exports(${driver_folder} TEMPLATE exports/driver_table.cpp.in TABLE softwarp_driver
  OURS softwarp_driver REAL ${CUDA_cuda_driver_LIBRARY} PREFIX cu)
softwarp_shared_library(softwarp-core exports/core.map "" softwarp_core)
set_target_properties(softwarp-core PROPERTIES LINKER_LANGUAGE CXX)
softwarp_shared_library(softwarp-loader loader/loader.map ""
  softwarp_binary softwarp_catalog softwarp-core external::cuda_headers ${CMAKE_DL_LIBS})
softwarp_sources(softwarp-loader loader)
softwarp_reuse_headers(softwarp-loader)
softwarp_shared_library(cuda exports/libcuda.map ${driver_folder}/jumps.cpp softwarp-loader softwarp-core)
set_target_properties(cuda PROPERTIES SOVERSION 1)
target_link_options(cuda PRIVATE LINKER:--no-as-needed)  # it calls nothing in the loader
file(MAKE_DIRECTORY ${SOFTWARP_LIB_DIR} ${SOFTWARP_INCLUDE_DIR})

foreach(major IN LISTS SOFTWARP_CUDA_MAJORS)
  isolate_runtime(${major})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${major})
  configure_file(exports/libcudart.map.in ${folder}/libcudart.map @ONLY)
  softwarp_shared_library(cudart${major} ${folder}/libcudart.map ${folder}/jumps.cpp softwarp-loader softwarp-core)
  target_link_options(cudart${major} PRIVATE LINKER:--no-as-needed)  # it calls nothing in the loader

  # LD_PRELOAD cannot hold a path with a space in it. This name, which no toolkit's folder has, needs no path.
  file(CREATE_LINK libcudart.so.${major} ${SOFTWARP_LIB_DIR}/libsoftwarp-preload.so.${major} SYMBOLIC)
  install(FILES ${SOFTWARP_LIB_DIR}/libsoftwarp-preload.so.${major} DESTINATION lib/softwarp)
endforeach()

# -lcudart means the newest.
set_target_properties(cudart13 PROPERTIES OUTPUT_NAME cudart SOVERSION 13)
if(TARGET cudart12)
  set_target_properties(cudart12 PROPERTIES OUTPUT_NAME cudart SUFFIX .so.12)
else()
  target_sources(softwarp-core PRIVATE exports/without_cuda12.cpp)
endif()

configure_file(include/softwarp.h ${SOFTWARP_INCLUDE_DIR}/softwarp.h COPYONLY)
install(FILES include/softwarp.h DESTINATION include)


