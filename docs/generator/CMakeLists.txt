add_executable(list_support list_support.cpp)
target_link_libraries(list_support PRIVATE softwarp_ir softwarp-core softwarp-cublas softwarp-curand)
softwarp_reuse_headers(list_support)

set(page ${PROJECT_SOURCE_DIR}/docs/supported.md)
add_custom_target(docs COMMAND list_support >${page})
add_test(NAME docs.supported_is_up_to_date COMMAND sh -c "\"$0\" | diff \"$1\" -" $<TARGET_FILE:list_support> ${page})
