foreach(folder ir device memory semantics engine timing tools/profile tools/check tools/debug)
  add_subdirectory(${folder})
endforeach()
