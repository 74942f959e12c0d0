softwarp_library(core USES binary check debug isa jit profile ptx report PRIVATELY Threads::Threads)
