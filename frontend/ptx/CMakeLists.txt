softwarp_grammar(Ptx softwarp::ptx)
softwarp_library(ptx USES ir PRIVATELY PtxGrammar)
