# What all our targets have in common. The build tree has the same shape as an installed one.
set(SOFTWARP_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(SOFTWARP_LIB_DIR ${PROJECT_BINARY_DIR}/lib/softwarp)
set(SOFTWARP_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

add_library(softwarp_options INTERFACE)
target_include_directories(softwarp_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(softwarp_options INTERFACE
  -Wall -Wextra -Wshadow=local $<$<BOOL:${SOFTWARP_WERROR}>:-Werror>
  -ffunction-sections -fdata-sections)

# One static library per folder: softwarp_library(NAME SOURCES ... [USES ...] [PRIVATELY ...])
function(softwarp_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATELY")
  add_library(softwarp_${name} STATIC ${arg_SOURCES})
  list(TRANSFORM arg_USES PREPEND softwarp_)
  target_link_libraries(softwarp_${name} PUBLIC softwarp_options ${arg_USES} PRIVATE ${arg_PRIVATELY})
endfunction()

# For what we ship: no C++ runtime to find, and no path of the machine that built it.
function(softwarp_self_contained target runpath)
  target_link_options(${target} PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections
    $<$<CONFIG:Release>:LINKER:--strip-debug>)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${runpath}")
  # conda-forge's compilers add their own library folder to every link, which only rewriting removes.
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFILE=$<TARGET_FILE:${target}> -DRUNPATH=${runpath}
            -P ${PROJECT_SOURCE_DIR}/cmake/SetRunpath.cmake)
endfunction()
