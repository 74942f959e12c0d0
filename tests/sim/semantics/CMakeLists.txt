foreach(folder arithmetic cutlass memory oracles tensor)
  add_subdirectory(${folder})
endforeach()
