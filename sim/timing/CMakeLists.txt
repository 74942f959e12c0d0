softwarp_library(timing SOURCES sm.cpp timed_grid.cpp warp_scheduler.cpp USES exec)
