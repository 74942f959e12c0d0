add_executable(list_support list_support.cpp)
target_link_libraries(list_support PRIVATE softwarp_ir softwarp_catalog ${CMAKE_DL_LIBS})
add_dependencies(list_support softwarp)
softwarp_reuse_headers(list_support)

set(pages ${PROJECT_SOURCE_DIR}/docs/reference/supported)
add_custom_target(docs COMMAND list_support ${SOFTWARP_LIB_DIR} ${pages} VERBATIM)
add_test(NAME docs.supported_is_up_to_date
  COMMAND sh -c "rm -rf pages && \"$0\" \"$1\" pages && diff -r \"$2\" pages" $<TARGET_FILE:list_support> ${SOFTWARP_LIB_DIR} ${pages})
