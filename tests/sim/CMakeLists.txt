foreach(folder engine semantics timing tools)
  add_subdirectory(${folder})
endforeach()
