foreach(folder driver graph memory runtime)
  add_subdirectory(${folder})
endforeach()
