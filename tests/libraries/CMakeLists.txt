# softwarp_library_case(NAME LIBRARY VERSION [FLAGS ...] [OPTIONS ...]) builds NAME.cu against one of our libraries.
# A library's work is the same on both engines, so the two runs differ in their threads and in the checker.
function(softwarp_library_case name library version)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "FLAGS;OPTIONS")
  softwarp_nvcc(${name} ${name}.cu -L${SOFTWARP_LIB_DIR} -l${library} ${arg_FLAGS})
  string(REPLACE nvidia-ml nvml library ${library})
  add_dependencies(program-${name} ${library}${version})
  softwarp_program_test(program.${name}.1 ${name} --threads 1 ${arg_OPTIONS})
  softwarp_program_test(program.${name}.checked ${name} CHECK --threads 4 ${arg_OPTIONS})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
