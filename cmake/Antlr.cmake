# softwarp_grammar(Ptx NAMESPACE) generates the lexer and parser of grammar/Ptx.g4 as the library PtxGrammar.
function(softwarp_grammar name namespace)
  set(grammar ${PROJECT_SOURCE_DIR}/grammar/${name}.g4)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(files ${out}/${name}Lexer.cpp ${out}/${name}Lexer.h ${out}/${name}Parser.cpp ${out}/${name}Parser.h)
  # The tool is a script that looks for java on PATH; its own folder may be the only one that has it.
  cmake_path(GET ANTLR_TOOL PARENT_PATH tool_dir)
  add_custom_command(OUTPUT ${files} DEPENDS ${grammar} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${tool_dir}
            ${ANTLR_TOOL} -Dlanguage=Cpp -Werror -no-listener -package ${namespace} -Xexact-output-dir -o ${out} ${grammar})
  add_library(${name}Grammar STATIC ${files})
  target_include_directories(${name}Grammar SYSTEM PUBLIC ${out})
  target_compile_definitions(${name}Grammar PUBLIC ANTLR4CPP_STATIC)
  target_compile_options(${name}Grammar PRIVATE -w)
  target_link_libraries(${name}Grammar PUBLIC external::antlr)
endfunction()
