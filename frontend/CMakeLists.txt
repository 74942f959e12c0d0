include(Antlr)
add_subdirectory(binary)
add_subdirectory(ptx)
add_subdirectory(isa)
