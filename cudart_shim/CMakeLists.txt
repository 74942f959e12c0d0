add_subdirectory(core)
add_subdirectory(runtime)

set(table ${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp)
set(jumps ${CMAKE_CURRENT_BINARY_DIR}/libcudart.cpp)
add_custom_command(OUTPUT ${table} ${jumps} VERBATIM
  DEPENDS softwarp_runtime GenerateExports.cmake loader/entry_points.cpp.in loader/libcudart.cpp.in
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DREAL=${CUDA_cudart_LIBRARY} -DOURS=$<TARGET_FILE:softwarp_runtime>
          -DTABLE=${table} -DJUMPS=${jumps} -P ${CMAKE_CURRENT_SOURCE_DIR}/GenerateExports.cmake)

# None is ever unloaded: the core has threads, and patched code jumps into it.
function(softwarp_shared_library target exports source)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/loader/${exports})
  add_library(${target} SHARED ${source})
  target_link_libraries(${target} PRIVATE ${ARGN})
  softwarp_self_contained(${target} "$ORIGIN")
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:-z,defs)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SOFTWARP_LIB_DIR} LINK_DEPENDS ${exports})
  install(TARGETS ${target} LIBRARY DESTINATION lib/softwarp)
endfunction()

softwarp_shared_library(softwarp-core core.map ${table} softwarp_runtime)
target_compile_options(softwarp-core PRIVATE -Wno-deprecated-declarations)
softwarp_shared_library(softwarp-loader loader.map loader/static_runtime.cpp softwarp_binary softwarp-core)
softwarp_shared_library(cudart libcudart.map ${jumps} softwarp-loader softwarp-core)
set_target_properties(cudart PROPERTIES SOVERSION 13)
target_link_options(cudart PRIVATE LINKER:--no-as-needed)  # it calls nothing in the loader

# LD_PRELOAD cannot hold a path with a space in it. This name, which no toolkit's folder has, needs no path.
file(MAKE_DIRECTORY ${SOFTWARP_LIB_DIR} ${SOFTWARP_INCLUDE_DIR})
file(CREATE_LINK libcudart.so.13 ${SOFTWARP_LIB_DIR}/libsoftwarp-preload.so SYMBOLIC)
install(FILES ${SOFTWARP_LIB_DIR}/libsoftwarp-preload.so DESTINATION lib/softwarp)

configure_file(include/softwarp.h ${SOFTWARP_INCLUDE_DIR}/softwarp.h COPYONLY)
install(FILES include/softwarp.h DESTINATION include)
