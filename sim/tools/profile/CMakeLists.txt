softwarp_library(profile ALONE "^(access_site|counter)\\." USES engine timing)
set_source_files_properties(access_site.cpp counter.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
