softwarp_grammar(Isa softwarp::isa)
softwarp_library(isa
  SOURCES assembler.cpp constants.cpp instructions.cpp kernel_builder.cpp parse.cpp
  USES ir passes
  PRIVATELY IsaGrammar)
