softwarp_library(report USES check profile PRIVATELY nlohmann_json::nlohmann_json)
