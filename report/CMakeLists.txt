softwarp_library(report ALONE html/render USES check profile PRIVATELY nlohmann_json::nlohmann_json)
target_include_directories(softwarp_report SYSTEM PRIVATE ${INJA_INCLUDE_DIR})

file(GLOB files CONFIGURE_DEPENDS html/assets/* html/templates/*)
softwarp_embed(softwarp_report report::html page_files ${files})
