softwarp_grammar(Isa softwarp::isa)
softwarp_library(isa USES ir PRIVATELY IsaGrammar)
