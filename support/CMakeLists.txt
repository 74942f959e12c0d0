softwarp_library(support SOURCES io.cpp text.cpp)
