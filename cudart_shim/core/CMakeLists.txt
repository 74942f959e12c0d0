softwarp_library(core
  SOURCES device.cpp error.cpp image.cpp launcher.cpp platform.cpp profile_log.cpp registry.cpp scheduler.cpp
          settings.cpp stream.cpp transfer.cpp work.cpp
  USES binary exec isa ptx tools
  PRIVATELY Threads::Threads)
