softwarp_grammar(Ptx softwarp::ptx)
softwarp_library(ptx USES ir PRIVATELY PtxGrammar)
target_include_directories(softwarp_ptx SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
