# In the order in which they are tried for a program that the first cannot run.
set(entries "")
foreach(name a100 a6000 rtx4090 h100 rtx3090 t4 toy gen9 gen11 gen12)
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/profiles/${name}.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} toml)
  string(APPEND entries "{\"${name}\", R\"toml(${toml})toml\"},\n")
endforeach()
configure_file(builtin_profiles.cpp.in builtin_profiles.cpp @ONLY)

softwarp_library(device USES support PRIVATELY $<COMPILE_ONLY:tomlplusplus::tomlplusplus>)
target_sources(softwarp_device PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_profiles.cpp)
