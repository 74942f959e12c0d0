softwarp_library(report
  SOURCES json.cpp summary.cpp timeline_text.cpp
  USES device ir
  PRIVATELY nlohmann_json::nlohmann_json)
