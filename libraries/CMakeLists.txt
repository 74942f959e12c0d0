# Each folder with a manifest.cmake stands in for one of NVIDIA's libraries. docs/internals/adding-a-library.md
# describes the manifest.

# Adds a row to the table of cudart_shim/abi/catalog.h.
function(add_to_catalog stem prefix marker title implementation table)
  set_property(GLOBAL APPEND_STRING PROPERTY SOFTWARP_CATALOG
    "{\"${stem}\", \"${prefix}\", \"${marker}\", \"${title}\", \"${implementation}\", \"${table}\"},\n")
endfunction()

function(softwarp_missing_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "FILE;PREFIX;STATIC_MARKER" "")
  add_to_catalog(lib${arg_FILE} ${arg_PREFIX} "${arg_STATIC_MARKER}" "" "" "")
endfunction()

# Builds libsoftwarp-NAME.so with the code, and under each of NVIDIA's file names a library that only jumps there.
function(softwarp_cuda_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TITLE;ROUTINES" "FILES;VERSIONS;STATIC_MARKERS;USES")
  softwarp_library(${name} USES support)
  target_link_libraries(softwarp_${name} PUBLIC external::cuda_headers ${arg_USES})
  target_compile_options(softwarp_${name} PUBLIC -Wno-deprecated-declarations -fno-strict-aliasing)
  set(routines ${CMAKE_CURRENT_BINARY_DIR}/${name}.routines)
  file(CONFIGURE OUTPUT ${routines} CONTENT "${arg_ROUTINES}" @ONLY)

  set(tables)
  foreach(file marker IN ZIP_LISTS arg_FILES arg_STATIC_MARKERS)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${file})
    find_library(CUDA_${file}_LIBRARY ${file} HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
    generate_exports(${folder} TEMPLATE common/library_table.cpp.in TABLE softwarp_${file} OURS softwarp_${name}
      REAL ${CUDA_${file}_LIBRARY} PREFIX ${name} LIBRARY ${name} ROUTINES ${routines})
    list(APPEND tables ${folder}/entry_points.cpp)
    add_to_catalog(lib${file}.so ${file} "${marker}" ${arg_TITLE} libsoftwarp-${name}.so softwarp_${file})

    foreach(version IN LISTS arg_VERSIONS)
      file(CONFIGURE OUTPUT ${folder}/${version}.map CONTENT "lib${file}.so.${version} { global: ${name}*; local: *; };\n")
      softwarp_shared_library(${file}${version} ${folder}/${version}.map ${folder}/jumps.cpp softwarp-${name})
      set_target_properties(${file}${version} PROPERTIES OUTPUT_NAME ${file} SUFFIX .so.${version})
      set_property(GLOBAL APPEND PROPERTY SOFTWARP_STAND_INS ${file}${version})
    endforeach()
    list(GET arg_VERSIONS 0 newest)
    file(CREATE_LINK lib${file}.so.${newest} ${SOFTWARP_LIB_DIR}/lib${file}.so SYMBOLIC)
    install(FILES ${SOFTWARP_LIB_DIR}/lib${file}.so DESTINATION lib/softwarp)
  endforeach()
  softwarp_shared_library(softwarp-${name} common/tables.map "${tables}" softwarp_${name} softwarp-core)
  # The routines spend their time in the CPU library behind them.
  set_source_files_properties(${tables} PROPERTIES COMPILE_OPTIONS -Og)
endfunction()

file(GLOB manifests CONFIGURE_DEPENDS */manifest.cmake)
foreach(manifest IN LISTS manifests ITEMS missing.cmake)
  include(${manifest})
endforeach()

get_property(catalog GLOBAL PROPERTY SOFTWARP_CATALOG)
file(CONFIGURE OUTPUT catalog/libraries.inc CONTENT "${catalog}")
add_library(softwarp_catalog INTERFACE)
target_include_directories(softwarp_catalog INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/catalog)
