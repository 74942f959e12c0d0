# Each program has one bug, which -DFIXED mends. tests/cli/bugs_test.cpp says what their first lines mean.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS ${source} flags REGEX "^// nvcc: ")
  string(REPLACE "// nvcc: " "" flags "${flags}")
  separate_arguments(flags)
  softwarp_nvcc(bug_${name} ${source} -lineinfo -Xcompiler=-g1 ${flags})
  softwarp_nvcc(fixed_${name} ${source} -DFIXED ${flags})
endforeach()
# CTest lists that program's tests anew only when it has been linked again.
set_property(TARGET cli_tests APPEND PROPERTY LINK_DEPENDS ${sources})
