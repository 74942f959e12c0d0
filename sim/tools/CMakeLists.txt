softwarp_library(tools SOURCES instruction_counter.cpp profiled_run.cpp USES exec report timing)
